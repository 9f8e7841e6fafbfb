// Bounds what the daemon holds for its clients: requests that run or wait, bodies, and answers.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "gate/api/lease.h"
#include "gate/api/quota.h"
#include "gate/api/turn_queue.h"
#include "gate/auth/callers.h"
#include "gate/request.h"

namespace importgate::server {

struct Capacity {
  std::uint64_t concurrency = 4;
  std::uint64_t queue = 64;
  std::chrono::milliseconds wait = std::chrono::seconds(30);
  // Of one request: the most input files, in base64, and some to spare.
  std::uint64_t body_bytes = std::uint64_t{96} << 20;
  std::uint64_t sessions = 32;
  // Besides `queue`, for requests whose clients would not try again.
  std::uint64_t patient_queue = 0;
};

// A connection may hold this much of a body or an answer without asking. The number of connections
// bounds the total, and large transfers cannot shut small requests out.
inline constexpr std::uint64_t kConnectionBytes = 256 << 10;

// Large contents pass from bound to bound with no gap: a body has a lease until its answer is made,
// a result is collected within a turn, and the answer gets a lease before that turn ends.
// Safe to share between threads. What cannot be had throws a `capacity` Refusal.
class Admission {
 public:
  Admission(const Capacity& capacity, const Limits& limits);

  // Counts a request against its token's own concurrency.
  Lease count_request(const Caller& caller);
  Lease hold_body(const Caller& caller, std::uint64_t bytes);
  // Throws Interrupted once `cancel_fd` is readable.
  Lease await_turn(const Caller& caller, int cancel_fd, bool is_patient = false) {
    return turns_.await_turn(caller.token_sha256, cancel_fd,
                             {caller.concurrency.value_or(UINT64_MAX), is_patient});
  }
  // For a request that gave its turn up. It never waits, so the concurrency may be passed.
  Lease resume_turn(const Caller& caller) { return turns_.seize_turn(caller.token_sha256); }
  // For a run that gives its turn up while it waits for a function. As many may as there may be
  // sessions, or turns. Nothing if there is no room.
  std::optional<Lease> hold_waiting_run(const Caller& caller);
  // Never refuses.
  Lease hold_answer(const Caller& caller, std::uint64_t bytes);

  void drain() { turns_.drain(); }
  TurnQueue::Load load() { return turns_.load(); }

 private:
  Quota requests_{UINT64_MAX, UINT64_MAX};
  Quota bodies_;
  Quota waiting_runs_;
  TurnQueue turns_;
};

}  // namespace importgate::server
