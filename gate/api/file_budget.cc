#include "gate/api/file_budget.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>

#include <algorithm>
#include <stdexcept>
#include <utility>
#include <vector>

#include "gate/base/posix.h"
#include "gate/services/proxy.h"

namespace importgate::server {
namespace {

constexpr std::uint64_t kFdsPerConnection = 3;
constexpr std::uint64_t kFdsPerRun = 48;
constexpr std::uint64_t kFdsPerIdleSandbox = 4;
// Beyond the connections whose requests run or wait.
constexpr std::uint64_t kSpareConnections = 512;
// The proxy gets what is left over, up to this many connections of three descriptors each.
constexpr std::uint64_t kSharedNetworkConnections = 2048;

std::uint64_t fds_for_runs(const ApiOptions& options) {
  const std::uint64_t pooled = options.pool_bytes > 0 ? options.pools().most_sandboxes() : 0;
  // The extra run stands for the daemon's own files and probes.
  return kFdsPerRun * (options.capacity.concurrency + 1) + kFdsPerIdleSandbox * pooled;
}

std::uint64_t wanted_connections(const Capacity& capacity) {
  return capacity.concurrency + capacity.queue + capacity.patient_queue + kSpareConnections;
}

// Besides the runs, there must be room for a few sessions and connections for each run.
bool runs_fit(const ApiOptions& options, std::uint64_t limit) {
  return fds_for_runs(options) + 8 * (options.capacity.concurrency + 4) <= limit;
}

void fit_runs(ApiOptions& options, std::uint64_t limit) {
  if (runs_fit(options, limit)) return;
  std::uint64_t& concurrency = options.capacity.concurrency;
  const std::uint64_t wanted = std::exchange(concurrency, 1);
  if (!runs_fit(options, limit)) options.pool_bytes = 0;
  if (!runs_fit(options, limit)) {
    throw std::runtime_error(fmt::format(
        "a limit of {} open files is too low for even one run: raise it with ulimit -n", limit));
  }
  concurrency = wanted;
  // Since the concurrency must be lowered anyway, leave a quarter for sessions and connections.
  while (concurrency > 1 && (!runs_fit(options, limit) || fds_for_runs(options) > limit / 4 * 3)) {
    --concurrency;
  }
}

// Sessions get what connections do not want, and at least half. The default number of sessions may
// take up to three quarters.
std::uint64_t sessions_within(const Capacity& capacity, std::uint64_t fds) {
  const std::uint64_t unwanted =
      fds - std::min(fds, kFdsPerConnection * wanted_connections(capacity));
  const std::uint64_t for_default = std::min(fds * 3 / 4, kFdsPerIdleSandbox * Capacity().sessions);
  return std::min(capacity.sessions,
                  std::max({unwanted, fds / 2, for_default}) / kFdsPerIdleSandbox);
}

std::uint64_t raise_limit(const ApiOptions& options) {
  const std::uint64_t needed =
      fds_for_runs(options) + kFdsPerIdleSandbox * options.capacity.sessions +
      kFdsPerConnection * wanted_connections(options.capacity) + 8 * options.capacity.concurrency +
      kFdsPerConnection *
          (kSharedNetworkConnections + Proxy::kOwnConnections * options.capacity.sessions);
  rlimit files{};
  checked(getrlimit(RLIMIT_NOFILE, &files), "getrlimit");
  files.rlim_cur = std::clamp<rlim_t>(needed, files.rlim_cur, files.rlim_max);
  checked(setrlimit(RLIMIT_NOFILE, &files), "setrlimit");
  return files.rlim_cur;
}

std::optional<std::string> describe_changes(const ApiOptions& wanted, const ApiOptions& fitted,
                                            std::uint64_t limit) {
  std::vector<std::string> changes;
  const auto note = [&](const char* flag, std::uint64_t before, std::uint64_t after) {
    if (after != before) changes.push_back(fmt::format("{} {}", flag, after));
  };
  note("--concurrency", wanted.capacity.concurrency, fitted.capacity.concurrency);
  note("--queue", wanted.capacity.queue, fitted.capacity.queue);
  note("a queue for /run_code of", wanted.capacity.patient_queue, fitted.capacity.patient_queue);
  note("--max-sessions", wanted.capacity.sessions, fitted.capacity.sessions);
  note("--pool-memory", wanted.pool_bytes, fitted.pool_bytes);
  if (changes.empty()) return std::nullopt;
  return fmt::format("a limit of {} open files allows only {}: raise it with ulimit -n", limit,
                     fmt::join(changes, ", "));
}

}  // namespace

FileBudget budget_open_files(const ApiOptions& wanted, bool keeps_queue) {
  const std::uint64_t limit = raise_limit(wanted);
  FileBudget budget{wanted};
  fit_runs(budget.api, limit);

  Capacity& capacity = budget.api.capacity;
  const std::uint64_t left = limit - fds_for_runs(budget.api);
  capacity.sessions = sessions_within(capacity, left);
  const std::uint64_t room = (left - kFdsPerIdleSandbox * capacity.sessions) / kFdsPerConnection;
  budget.connections = std::min(wanted_connections(capacity), room);
  budget.api.shared_network_connections =
      std::min(kSharedNetworkConnections, room - budget.connections);
  if (!keeps_queue) {
    // For health checks, and for a quiet token to reach a queue that a busy token has filled.
    const std::uint64_t spare = std::min<std::uint64_t>(budget.connections / 4, kSpareConnections);
    const std::uint64_t admitted = budget.connections - spare;
    const std::uint64_t waiting = admitted - std::min(admitted, capacity.concurrency);
    capacity.queue = std::min(capacity.queue, waiting);
    capacity.patient_queue = std::min(capacity.patient_queue, waiting - capacity.queue);
  }
  budget.warning = describe_changes(wanted, budget.api, limit);
  return budget;
}

}  // namespace importgate::server
