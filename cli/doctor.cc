// importgate doctor
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>
#include <optional>
#include <set>

#include "analyzer/languages/ecosystem.h"
#include "analyzer/policy/load.h"
#include "analyzer/report/safe_text.h"
#include "cli/command.h"
#include "cli/doctor/probes.h"
#include "cli/gate_options.h"
#include "cli/output.h"
#include "gate/backends/local/cgroup_home.h"
#include "gate/gate.h"
#include "gate/network/authorities.h"
#include "lint/policy_loader.h"

namespace importgate::cli {
namespace {

void heading(std::string_view text) {
  write_stdout("\n" + escape_controls(text) + "\n");
}

void row(std::string_view label, std::string_view text) {
  write_stdout(fmt::format("  {:<10} {}\n", label, escape_controls(text)));
}

void describe_runtime(const Runtime& runtime) {
  heading(fmt::format("Scripts get {} {} ({}), and see:", runtime.name, runtime.version,
                      runtime.host_program));
  for (const auto& [host_path, path] : runtime.filesystem.mounts) {
    row("read-only", host_path == path ? path : fmt::format("{} as {}", host_path, path));
  }
  for (const char* path : guest::kScratchPaths) row("empty", path);
}

void describe_mechanism(const keeper::CgroupHome& cgroups) {
  heading(fmt::format("Limits are enforced by: {}", name_of(cgroups.mechanism)));
  if (cgroups.mechanism != LimitMechanism::watchdog) return row("below", cgroups.memory);
  row("note",
      "No cgroup is delegated to this process, so rlimits and a watchdog stand in. The watchdog "
      "samples, and a script can pass its memory limit for a moment.");
  row("to mend", "systemd-run --user --scope -p Delegate=yes importgate run ...");
}

// No granted host is resolved or contacted.
bool describe_grants(const Policy& policy) try {
  const NetworkGrants* grants = policy.network();
  if (grants == nullptr || grants->is_empty()) {
    heading(fmt::format("Under the policy {}, scripts have no network.", policy.name()));
    return true;
  }
  heading(fmt::format("Under the policy {}, scripts reach:", policy.name()));
  for (const std::string& entry : grants->entries()) row("granted", entry);
  for (const PrivateRange& entry : grants->private_ranges) row("private", entry.range.text());
  require_usable_grants(policy);
  if (!grants->routes.empty()) row("ok", "every route's secrets are set");
  for (const std::string& line : UpstreamProxies::from_environment().describe())
    row("upstream", line);
  const std::size_t authorities = authority_certificates().size();
  row(authorities > 0 ? "ok" : "FAILED",
      fmt::format("{} certificate authorities are trusted{}", authorities,
                  authorities > 0 ? "" : ": install ca-certificates, or set SSL_CERT_FILE"));
  return authorities > 0;
} catch (const std::runtime_error& error) {
  row("FAILED", error.what());
  return false;
}

bool try_proxy(Gate& gate, Terms terms) {
  terms.policy = parse_policy("extends = 'none'\nnetwork.allow = ['granted.invalid']");
  const Result result = gate.run({.script = {"probe", R"(import sys, urllib.request
try: urllib.request.urlopen(sys.argv[1])
except OSError as error: print(error))"},
                                  .invocation = {.arguments = {"https://other.invalid/"}}},
                                 terms);
  const bool held = result.outcome.out.bytes.find("granted: granted.invalid") != std::string::npos;
  row(held ? "ok" : "FAILED", "the proxy answers, and refuses a host that is not granted");
  if (!held) row("", what_happened(result));
  return held;
}

bool try_tier(const Backend& backend, Gate& gate, const std::vector<Probe>& probes,
              const NetworkGrants* grants) {
  heading(fmt::format("Tier {} ({}){}", name_of(backend.isolation()), backend.name(),
                      backend.isolation() == kDefaultFloor ? ", the default" : ""));
  for (const auto& [label, text] : backend.describe()) row(label, text);
  const Terms terms{load_policy("none"), backend.isolation(), backend.isolation()};
  bool all_held = true;
  for (const Probe& probe : probes) {
    const Result result = gate.run(
        {.script = {"probe", probe.code}, .language = probe.language, .limits = probe.limits},
        terms);
    const bool held = probe.held(result.outcome);
    row(held ? "ok" : "FAILED", probe.promise);
    if (held) continue;
    row("", what_happened(result));
    all_held = false;
    if (&probe == &probes.front()) break;
  }
  return all_held && (grants == nullptr || grants->is_empty() || try_proxy(gate, terms));
}

struct DoctorOptions {
  std::string python = kDefaultPython;
  std::string node_modules;
  std::optional<std::string> policy;
};

int doctor(const DoctorOptions& options) {
  const Policy policy = lint::load_chosen_policy({.policy = options.policy});
  Gate gate({options.python, options.node_modules});
  std::set<Language> missing;
  for (const Language language : kLanguages) {
    try {
      describe_runtime(*gate.runtime(language));
    } catch (const Refusal& refusal) {
      // The probes of the tiers are written in Python. Every other language is optional.
      if (language == Language::python) {
        heading("Scripts get no interpreter:");
        row("FAILED", refusal.what());
        return 1;
      }
      heading(fmt::format("{} gets no interpreter:", ecosystem_of(language).title));
      row("note", refusal.what());
      missing.insert(language);
    }
  }
  describe_mechanism(find_cgroup_home());
  const bool are_grants_usable = describe_grants(policy);

  const Decoys decoys;
  std::vector<Probe> probes = decoys.probes();
  std::erase_if(probes, [&](const Probe& probe) { return missing.contains(probe.language); });
  std::vector<std::string_view> broken;
  if (!are_grants_usable) broken.emplace_back("the grants");
  for (const auto& backend : gate.placer().backends()) {
    if (!try_tier(*backend, gate, probes, are_grants_usable ? policy.network() : nullptr))
      broken.push_back(name_of(backend->isolation()));
  }
  write_stdout(broken.empty() ? "\nEvery tier works.\n"
                              : fmt::format("\nNot working: {}.\n", fmt::join(broken, ", ")));
  return broken.empty() ? 0 : 1;
}

}  // namespace

Command add_doctor(Parser program) {
  const auto options = std::make_shared<DoctorOptions>();
  Parser parser =
      program.add_command("doctor", "Try each tier and limit, and say how to mend what fails");
  add_python_option(parser, options->python);
  add_node_modules_option(parser, options->node_modules);
  parser.add_verbatim_option("--policy", options->policy, "Check this policy's network grants too")
      .type_name("NAME|FILE");
  return {parser, [options] { return doctor(*options); }, 2};
}

}  // namespace importgate::cli
