// importgate serve
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <memory>
#include <thread>

#include "cli/command.h"
#include "cli/gate_options.h"
#include "cli/limit_options.h"
#include "cli/policy_options.h"
#include "cli/runtime_cache.h"
#include "gate/admit.h"
#include "gate/api/daemon.h"
#include "gate/api/lease.h"
#include "gate/api/sizing.h"
#include "gate/auth/token_file.h"
#include "gate/units.h"
#include "lint/read_file.h"

namespace importgate::cli {
namespace {

using std::chrono::milliseconds;

constexpr const char* kDefaultAddress = "127.0.0.1:8750";

constexpr std::size_t kLeastReplicaKeyBytes = 32;
// Each of verl's reward workers sends up to 64 at once.
constexpr std::uint64_t kSandboxFusionQueue = 1024;
// Contest programs print up to a million numbers, and a trainer scores cut output as wrong.
constexpr std::uint64_t kSandboxFusionOutputBytes = 16 * kMebibyte;

struct ServeOptions {
  lint::PolicyOptions policy;
  std::string floor{name_of(kDefaultFloor)};
  std::string python = kDefaultPython;
  std::string node_modules;
  Limits limits;
  std::optional<milliseconds> max_timeout;
  std::optional<std::uint64_t> max_memory;
  std::optional<std::uint64_t> max_disk;
  std::vector<std::string> mounts;
  milliseconds background_cpu{0};
  GrantLimits grant_limits;
  milliseconds max_session_lifetime = server::LimitRange().max_session_lifetime;
  server::Capacity capacity;
  std::uint64_t pool_bytes = kDefaultPoolBytes;
  server::ClientTimeouts timeouts;
  milliseconds drain_delay{0};
  milliseconds drain_time = std::chrono::seconds(30);
  std::vector<std::string> addresses;
  std::optional<std::string> tokens;
  std::optional<std::string> certificate;
  std::optional<std::string> key;
  std::optional<std::string> audit_log;
  std::optional<std::string> audit_key;
  std::optional<std::string> advertised;
  std::optional<std::string> replica_key;
  std::optional<std::string> replica_authority;
  std::optional<pid_t> private_to;
  bool sandbox_fusion = false;
};

// Gives the defaults that the container's limits have lowered, for the log.
std::optional<std::string> apply_default_sizes(Parser parser, const ContainerLimits& container,
                                               ServeOptions& options) {
  const std::uint64_t cores = std::thread::hardware_concurrency();
  const server::DefaultSizes usual = server::default_sizes({}, cores);
  const server::DefaultSizes fitted = server::default_sizes(
      container, cores,
      parser.was_given("--concurrency") ? std::optional(options.capacity.concurrency)
                                        : std::nullopt);
  std::vector<std::string> lowered;
  const auto apply = [&](const char* flag, std::uint64_t& option, auto size_in, auto format) {
    if (parser.was_given(flag)) return;
    option = size_in(fitted);
    if (option != size_in(usual)) lowered.push_back(fmt::format("{} {}", flag, format(option)));
  };
  server::Capacity& capacity = options.capacity;
  const std::identity count;
  apply(
      "--concurrency", capacity.concurrency, [](auto& in) { return in.capacity.concurrency; },
      count);
  apply("--max-sessions", capacity.sessions, [](auto& in) { return in.capacity.sessions; }, count);
  apply(
      "--max-body", capacity.body_bytes, [](auto& in) { return in.capacity.body_bytes; },
      format_size);
  apply("--pool-memory", options.pool_bytes, [](auto& in) { return in.pool_bytes; }, format_size);
  apply(
      "--memory", options.limits.memory_bytes, [](auto& in) { return in.memory_bytes; },
      format_size);
  if (lowered.empty()) return std::nullopt;
  return fmt::format("the container's limits give {}", fmt::join(lowered, ", "));
}

std::optional<server::ReplicaOptions> replica_options(const ServeOptions& options) {
  if (!options.advertised) return std::nullopt;
  const std::optional<Endpoint> address = Endpoint::parse(*options.advertised, 0);
  const std::optional<IpAddress> ip = address ? address->address() : std::nullopt;
  if (!ip || *ip == IpAddress() || ip->text() == "0.0.0.0") {
    throw std::runtime_error(
        "--advertise takes the IP address and port at which other replicas reach this one, such as "
        "10.0.0.5:8750");
  }
  std::string key = lint::read_file(*options.replica_key, kMaxTokenFileBytes);
  key.erase(key.find_last_not_of("\r\n") + 1);
  if (key.size() < kLeastReplicaKeyBytes) {
    throw std::runtime_error(
        "--replica-key needs a file of 32 or more random characters, as from "
        "`openssl rand -hex 32`");
  }
  return server::ReplicaOptions{*address, std::move(key), options.replica_authority};
}

// A limit that the operator gives is also the maximum, unless a higher maximum is given too.
template <typename Value>
void resolve_limit(Parser parser, const std::string& name, std::optional<Value> named_most,
                   Value& usual, Value& most) {
  const bool is_named = parser.was_given("--" + name);
  most = named_most.value_or(is_named ? usual : most);
  if (is_named && usual > most) {
    throw std::runtime_error(fmt::format("--{0} is above --max-{0}", name));
  }
  usual = std::min(usual, most);
}

server::LimitRange limit_range(Parser parser, const ServeOptions& options) {
  server::LimitRange range{.usual = options.limits,
                           .max_session_lifetime = options.max_session_lifetime};
  resolve_limit(parser, "timeout", options.max_timeout, range.usual.timeout, range.max_timeout);
  resolve_limit(parser, "memory", options.max_memory, range.usual.memory_bytes,
                range.max_memory_bytes);
  resolve_limit(parser, "disk", options.max_disk, range.usual.disk_bytes, range.max_disk_bytes);
  check_limits(range.usual);
  check_limits({.timeout = range.max_timeout,
                .memory_bytes = range.max_memory_bytes,
                .disk_bytes = range.max_disk_bytes});
  return range;
}

void check_ranges(const ServeOptions& options) {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) throw std::runtime_error(rule);
  };
  const server::Capacity& capacity = options.capacity;
  require(capacity.concurrency >= 1 && capacity.concurrency <= 4096,
          "--concurrency must be between 1 and 4096");
  require(capacity.queue <= 16384, "--queue must be at most 16384");
  require(capacity.sessions <= 16384, "--max-sessions must be at most 16384");
  require(options.max_session_lifetime > milliseconds(0) &&
              options.max_session_lifetime <= std::chrono::days(7),
          "--max-session-lifetime must be above 0, and at most a week");
  require(capacity.body_bytes >= 1024 && capacity.body_bytes <= 1024 * kMebibyte,
          "--max-body must be between 1K and 1G");
  require(std::min(options.timeouts.client, options.timeouts.idle) > milliseconds(0),
          "--client-timeout and --idle-timeout must be above 0");
  require(std::max({options.timeouts.client, options.timeouts.idle, capacity.wait,
                    options.drain_delay, options.drain_time}) <= std::chrono::hours(24),
          "no time to wait may be longer than a day");
}

std::optional<server::TokenSource> token_source(const ServeOptions& options) {
  if (!options.tokens) return std::nullopt;
  // --deny applies to every token, and --allow only to the default policy.
  const auto load = [deny = options.policy.deny](const std::string& policy) {
    return lint::load_chosen_policy({.policy = policy, .deny = deny});
  };
  const auto read = [](const std::string& path) {
    return lint::read_file(path, kMaxTokenFileBytes);
  };
  return server::TokenSource{*options.tokens, read, load};
}

int serve(Parser parser, ServeOptions options) {
  // A private daemon shares its container with a program whose needs it cannot know.
  const ContainerLimits container =
      options.private_to ? ContainerLimits() : find_container_limits();
  const std::optional<std::string> sizing = apply_default_sizes(parser, container, options);
  check_ranges(options);
  check_grant_limits(options.grant_limits);
  if (options.sandbox_fusion) {
    options.capacity.patient_queue = kSandboxFusionQueue;
    if (!parser.was_given("--max-output")) options.limits.output_bytes = kSandboxFusionOutputBytes;
  }
  server::ApiOptions api{.terms = Terms{.policy = lint::load_chosen_policy(options.policy),
                                        .floor = parse_isolation(options.floor),
                                        .mounts = parse_mounts(options.mounts),
                                        .background_cpu = options.background_cpu,
                                        .grant_limits = options.grant_limits},
                         .python = options.python,
                         .node_modules = options.node_modules,
                         .runtime_cache = user_runtime_cache(),
                         .limits = limit_range(parser, options),
                         .capacity = options.capacity,
                         .pool_bytes = options.pool_bytes,
                         .tokens = token_source(options),
                         .audit_log = options.audit_log,
                         .audit_key = options.audit_key,
                         .replica = replica_options(options),
                         .container_cgroup = container.memory_cgroup,
                         .sandbox_fusion = options.sandbox_fusion};
  server::DaemonOptions daemon{.api = std::move(api),
                               .addresses = options.addresses,
                               .timeouts = options.timeouts,
                               .drain_delay = options.drain_delay,
                               .drain_time = options.drain_time,
                               .private_to = options.private_to,
                               .sizing = sizing};
  if (daemon.addresses.empty()) daemon.addresses = {kDefaultAddress};
  if (options.certificate) daemon.tls = {*options.certificate, *options.key};

  // A parent that was killed cannot remove the folder that it made for the socket.
  const server::Lease folder([&] {
    const std::string& address = daemon.addresses.front();
    if (!options.private_to || !address.starts_with("unix:")) return;
    rmdir(std::filesystem::path(address.substr(address.find(':') + 1)).parent_path().c_str());
  });
  server::serve(daemon);
  return 0;
}

Option add_file(Parser parser, const std::string& flag, std::optional<std::string>& path,
                const std::string& help) {
  return parser.add_verbatim_option(flag, path, help).type_name("FILE");
}

void add_bounds(Parser parser, ServeOptions& options) {
  add_limits(parser, options.limits);
  add_quantity(parser, "--max-timeout", options.max_timeout, kSeconds,
               "The most that a request may ask for (--timeout, or else 300 s)");
  add_quantity(parser, "--max-memory", options.max_memory, kSize,
               "The most that a request may ask for (--memory, or else 4 GiB)");
  add_quantity(parser, "--max-disk", options.max_disk, kSize,
               "The most that a request may ask for (--disk, or else 4 GiB)");
  add_quantity(parser, "--background-cpu", options.background_cpu, kSeconds,
               "CPU time for a session's jobs after each call; with 0 they wait (0)");
  add_quantity(parser, "--max-calls", options.grant_limits.calls, kCount,
               "Of host functions, for each script or cell; at most 10000 (256)");
  add_quantity(parser, "--max-call-wait", options.grant_limits.call_wait, kSeconds,
               "How long a script's clock may stand still for them, in all (1800 s)");
  add_network_limits(parser, options.grant_limits);
  server::Capacity& capacity = options.capacity;
  add_quantity(parser, "--concurrency", capacity.concurrency, kCount,
               "Requests at once (twice the cores, and at least 4)");
  add_quantity(parser, "--queue", capacity.queue, kCount,
               "Requests that may wait in the queue (64)");
  add_quantity(parser, "--queue-wait", capacity.wait, kSeconds, "How long they may wait (30 s)");
  add_quantity(parser, "--max-sessions", capacity.sessions, kCount,
               "Sessions that may be open (32)");
  add_quantity(parser, "--max-session-lifetime", options.max_session_lifetime, kSeconds,
               "The most that a request may ask for (3600 s)");
  add_quantity(parser, "--pool-memory", options.pool_bytes, kSize,
               "For sandboxes that are kept ready; 0 for none (1 GiB)");
  add_quantity(parser, "--max-body", capacity.body_bytes, kSize, "Of a request (96 MiB)");
  add_quantity(parser, "--client-timeout", options.timeouts.client, kSeconds,
               "For a request's headers, and any pause in a body or an answer (10 s)");
  add_quantity(parser, "--idle-timeout", options.timeouts.idle, kSeconds,
               "Between requests (60 s)");
  add_quantity(parser, "--drain-delay", options.drain_delay, kSeconds,
               "How long to go on serving after SIGTERM, while failing /healthz (0)");
  add_quantity(parser, "--drain-timeout", options.drain_time, kSeconds,
               "How long runs may go on after SIGTERM (30 s)");
}

}  // namespace

Command add_serve(Parser program) {
  const auto options = std::make_shared<ServeOptions>();
  Parser parser = program.add_command("serve", "Check and run scripts for clients, over HTTP");
  parser
      .add_option("--listen", options->addresses,
                  fmt::format("Where to listen; repeatable ({})", kDefaultAddress))
      .type_name("HOST:PORT|unix:PATH")
      .one_value_each_time();
  add_file(parser, "--tokens", options->tokens, "Admit only these; see `importgate token`");
  Option certificate =
      add_file(parser, "--tls-cert", options->certificate, "Speak TLS on TCP, with this chain");
  certificate.needs(add_file(parser, "--tls-key", options->key, "Its key").needs(certificate));
  const Option audit_log =
      add_file(parser, "--audit-log", options->audit_log, "Append every record to this hash chain");
  add_file(parser, "--audit-key", options->audit_key, "Sign each entry with this Ed25519 key")
      .needs(audit_log);
  Option advertised =
      parser
          .add_verbatim_option("--advertise", options->advertised,
                               "Where other replicas pass requests for this one's sessions")
          .type_name("IP:PORT");
  advertised.needs(
      add_file(parser, "--replica-key", options->replica_key, "A secret that all replicas share")
          .needs(advertised));
  add_file(parser, "--replica-ca", options->replica_authority, "Vouches for their certificates")
      .needs(advertised)
      .needs(certificate);
  parser.add_flag("--sandbox-fusion", options->sandbox_fusion,
                  "Also answer POST /run_code as SandboxFusion does, for verl and other trainers");
  add_policy_options(parser, options->policy);
  add_isolation_option(parser, options->floor);
  add_python_option(parser, options->python);
  add_node_modules_option(parser, options->node_modules);
  add_mount_option(parser, options->mounts);
  add_bounds(parser, *options);
  // Not public: the Python package starts its private daemon with this option.
  parser.add_option("--private-to", options->private_to, "").hidden();
  return {parser, [parser, options] { return serve(parser, *options); }, 2};
}

}  // namespace importgate::cli
