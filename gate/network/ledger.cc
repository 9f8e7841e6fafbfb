#include "gate/network/ledger.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "gate/units.h"

namespace importgate {
namespace {

// Each decision has its own room, so refusals cannot crowd out the hosts that were reached.
constexpr std::ptrdiff_t kMostUsesForEachDecision = 256;

}  // namespace

NetworkUse& Ledger::use_of(const Endpoint& endpoint, NetworkDecision decision, const char* cause) {
  std::vector<NetworkUse>& uses = log_.uses;
  const auto found = std::ranges::find_if(uses, [&](const NetworkUse& use) {
    return use.endpoint == endpoint && use.decision == decision && use.cause == cause;
  });
  if (found != uses.end()) return *found;
  if (std::ranges::count(uses, decision, &NetworkUse::decision) < kMostUsesForEachDecision) {
    return uses.emplace_back(NetworkUse{endpoint, decision, cause});
  }
  log_.truncated = true;
  return unlisted_;
}

void Ledger::require_room(const Endpoint& endpoint, std::uint64_t bytes) const {
  if (bytes <= limits_.traffic_bytes - bytes_) return;
  throw Denial(kOverLimitStatus,
               fmt::format("a script, cell or command may move {} over the network",
                           format_size(limits_.traffic_bytes)),
               endpoint);
}

void Ledger::admit_request(const Endpoint& endpoint) {
  const std::lock_guard lock(mutex_);
  if (requests_ >= limits_.requests) {
    throw Denial(kOverLimitStatus,
                 fmt::format("a script, cell or command may make {} requests", limits_.requests),
                 endpoint);
  }
  require_room(endpoint, 1);
  ++requests_;
}

void Ledger::count(const Endpoint& endpoint, std::uint64_t sent, std::uint64_t received) {
  const std::lock_guard lock(mutex_);
  try {
    require_room(endpoint, sent + received);
  } catch (const Denial&) {
    // So that the script's next request is told why this one was cut.
    bytes_ = limits_.traffic_bytes;
    throw;
  }
  bytes_ += sent + received;
  NetworkUse& use = use_of(endpoint, NetworkDecision::allowed);
  use.bytes_sent += sent;
  use.bytes_received += received;
}

void Ledger::note_allowed(const Endpoint& endpoint, std::uint64_t requests) {
  const std::lock_guard lock(mutex_);
  use_of(endpoint, NetworkDecision::allowed).requests += requests;
}

void Ledger::note(const Denial& denial) {
  const auto decision =
      denial.status() == kUnreachableStatus ? NetworkDecision::failed : NetworkDecision::refused;
  const std::lock_guard lock(mutex_);
  ++use_of(denial.endpoint(), decision, denial.what()).requests;
}

NetworkLog Ledger::take() {
  const std::lock_guard lock(mutex_);
  requests_ = bytes_ = 0;
  return std::exchange(log_, {});
}

}  // namespace importgate
