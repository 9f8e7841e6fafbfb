// Decides which request works next, fairly between the requests' owners.
#pragma once

#include <chrono>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "gate/api/lease.h"
#include "gate/base/event.h"

namespace importgate::server {

struct TurnLimits {
  std::uint64_t concurrency = 1;
  std::uint64_t queue = 0;
  std::chrono::milliseconds wait{0};
  // While unsent answers hold this much, the owners of those answers get no turn.
  std::uint64_t unsent_bytes_soft = UINT64_MAX;
  // While they hold this much, nobody gets a turn.
  std::uint64_t unsent_bytes_hard = UINT64_MAX;
  std::uint64_t patient_queue = 0;
};

struct TurnRequest {
  // The most turns that its owner may have at once.
  std::uint64_t owners_concurrency = UINT64_MAX;
  // Its client would not try again. It has a queue of its own, and waits until the client leaves.
  bool is_patient = false;
};

// A free turn goes to the owner with the fewest turns, and between equals to the owner that was
// served longest ago. An owner's own requests keep their order. Safe to share between threads.
class TurnQueue {
 public:
  // `subject` names the queue in refusals.
  TurnQueue(const TurnLimits& limits, std::string subject)
      : limits_(limits), subject_(std::move(subject)) {}

  // Throws a `capacity` Refusal, or Interrupted once `cancel_fd` is readable.
  Lease await_turn(const std::string& owner_id, int cancel_fd, TurnRequest request = {});
  // At once, even past the concurrency.
  Lease seize_turn(const std::string& owner_id);
  // Never refuses, since the answer's script may have run: the bound holds up later turns instead.
  Lease hold_unsent(const std::string& owner_id, std::uint64_t bytes);

  // Refuses the requests that wait, and all that come later.
  void drain();

  struct Load {
    std::uint64_t active = 0;
    std::uint64_t waiting = 0;
    bool is_draining = false;
  };
  Load load();

 private:
  struct Waiter {
    enum class State { waiting, granted, displaced };

    bool is_patient = false;
    Event woken;
    State state = State::waiting;
  };
  struct Owner {
    std::uint64_t requests() const { return active + waiters.size(); }

    std::uint64_t concurrency = UINT64_MAX;
    std::uint64_t active = 0;
    std::uint64_t unsent_bytes = 0;
    std::uint64_t last_served = 0;
    std::list<Waiter*> waiters;
  };

  // All of these need the mutex.
  Owner& owner_of(const std::string& owner_id);
  void forget_if_idle(const std::string& owner_id);
  bool has_memory_for(const Owner& owner) const;
  bool can_start(const Owner& owner) const;
  void start(Owner& owner);
  void grant_turns();
  void leave_queue(Owner& owner, std::list<Waiter*>::iterator place);
  bool has_place_for(const Waiter& waiter) const;
  bool displace_for(const Owner& newcomer, bool is_patient);
  Lease turn_of(const std::string& owner_id);
  std::string why_full(const Owner& owner, const std::string& state) const;

  TurnLimits limits_;
  std::string subject_;
  std::mutex mutex_;
  Load load_;
  // Of the waiting requests.
  std::uint64_t patient_count_ = 0;
  std::uint64_t unsent_bytes_ = 0;
  // Orders the owners' `last_served`.
  std::uint64_t sequence_ = 0;
  std::map<std::string, Owner> owners_;
};

}  // namespace importgate::server
