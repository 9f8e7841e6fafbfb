// Counts a sandbox's requests and bytes against their limits, for its record.
#pragma once

#include <cstdint>
#include <mutex>

#include "gate/grant_limits.h"
#include "gate/network/denial.h"
#include "gate/result.h"

namespace importgate {

// Safe to share between threads.
class Ledger {
 public:
  explicit Ledger(const GrantLimits& limits) : limits_(limits) {}

  // Each throws a Denial past its limit. Bytes are counted before they are passed on.
  void admit_request(const Endpoint& endpoint);
  void count_sent(const Endpoint& endpoint, std::uint64_t bytes) { count(endpoint, bytes, 0); }
  void count_received(const Endpoint& endpoint, std::uint64_t bytes) { count(endpoint, 0, bytes); }

  void note_allowed(const Endpoint& endpoint, std::uint64_t requests = 1);
  void note(const Denial& denial);

  // What has happened since the last call. The limits then count from nothing again.
  NetworkLog take();

 private:
  void count(const Endpoint& endpoint, std::uint64_t sent, std::uint64_t received);
  // Both need the mutex.
  void require_room(const Endpoint& endpoint, std::uint64_t bytes) const;
  NetworkUse& use_of(const Endpoint& endpoint, NetworkDecision decision, const char* cause = "");

  const GrantLimits limits_;
  std::mutex mutex_;
  NetworkLog log_;
  // Takes the counts for which the log has no room.
  NetworkUse unlisted_;
  std::uint64_t requests_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace importgate
