#include "gate/api/turn_queue.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <iterator>
#include <tuple>
#include <utility>

#include "gate/api/http_refusal.h"
#include "gate/base/channel.h"
#include "gate/units.h"

namespace importgate::server {
namespace {

constexpr const char* kDraining = "the daemon is shutting down";

}  // namespace

Lease TurnQueue::await_turn(const std::string& owner_id, int cancel_fd, TurnRequest request) {
  std::unique_lock lock(mutex_);
  if (load_.is_draining) refuse_for_capacity(kDraining);
  Owner& owner = owner_of(owner_id);
  if (std::exchange(owner.concurrency, request.owners_concurrency) < owner.concurrency) {
    grant_turns();
  }
  // No waiter is passed over: grant_turns has started every waiter that can start.
  if (can_start(owner)) {
    start(owner);
    return turn_of(owner_id);
  }
  Waiter waiter{.is_patient = request.is_patient};
  if (!has_place_for(waiter) && !displace_for(owner, waiter.is_patient)) {
    const std::string cause = why_full(owner, "is full");
    forget_if_idle(owner_id);
    refuse_for_capacity(cause);
  }
  const auto place = owner.waiters.insert(owner.waiters.end(), &waiter);
  ++load_.waiting;
  if (waiter.is_patient) ++patient_count_;

  lock.unlock();
  std::array<pollfd, 2> fds{{{waiter.woken.fd(), POLLIN, 0}, {cancel_fd, POLLIN, 0}}};
  const auto deadline = Clock::now() + limits_.wait;
  TEMP_FAILURE_RETRY(
      poll(fds.data(), fds.size(), waiter.is_patient ? -1 : milliseconds_until(deadline)));
  lock.lock();

  if (waiter.state == Waiter::State::granted) return turn_of(owner_id);
  if (waiter.state == Waiter::State::displaced) {
    refuse_for_capacity(subject_ + " is full, and this token has more than its share of the queue");
  }
  leave_queue(owner, place);
  const std::string cause = why_full(owner, "stayed full for " + format_seconds(limits_.wait));
  forget_if_idle(owner_id);
  if (load_.is_draining) refuse_for_capacity(kDraining);
  if (fds[1].revents != 0) throw Interrupted();
  refuse_for_capacity(cause);
}

Lease TurnQueue::seize_turn(const std::string& owner_id) {
  const std::lock_guard lock(mutex_);
  start(owner_of(owner_id));
  return turn_of(owner_id);
}

Lease TurnQueue::hold_unsent(const std::string& owner_id, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  owner_of(owner_id).unsent_bytes += bytes;
  unsent_bytes_ += bytes;
  return Lease([this, owner_id, bytes] {
    const std::lock_guard later(mutex_);
    owner_of(owner_id).unsent_bytes -= bytes;
    unsent_bytes_ -= bytes;
    grant_turns();
    forget_if_idle(owner_id);
  });
}

Lease TurnQueue::turn_of(const std::string& owner_id) {
  return Lease([this, owner_id] {
    const std::lock_guard lock(mutex_);
    Owner& owner = owner_of(owner_id);
    --owner.active;
    --load_.active;
    owner.last_served = ++sequence_;
    grant_turns();
    forget_if_idle(owner_id);
  });
}

// A new owner joins the back of the round, or owners that come and go could starve one that stays.
TurnQueue::Owner& TurnQueue::owner_of(const std::string& owner_id) {
  const auto [place, is_new] = owners_.try_emplace(owner_id);
  if (is_new) place->second.last_served = ++sequence_;
  return place->second;
}

void TurnQueue::forget_if_idle(const std::string& owner_id) {
  const Owner& owner = owners_.at(owner_id);
  if (owner.requests() == 0 && owner.unsent_bytes == 0) owners_.erase(owner_id);
}

bool TurnQueue::has_memory_for(const Owner& owner) const {
  return unsent_bytes_ <
         (owner.unsent_bytes > 0 ? limits_.unsent_bytes_soft : limits_.unsent_bytes_hard);
}

bool TurnQueue::can_start(const Owner& owner) const {
  return !load_.is_draining && load_.active < limits_.concurrency &&
         owner.active < owner.concurrency && has_memory_for(owner);
}

void TurnQueue::start(Owner& owner) {
  ++owner.active;
  ++load_.active;
  owner.last_served = ++sequence_;
}

void TurnQueue::grant_turns() {
  const auto rank = [](const Owner& owner) { return std::tie(owner.active, owner.last_served); };
  while (load_.waiting > 0) {
    Owner* next = nullptr;
    for (auto& [id, owner] : owners_) {
      if (owner.waiters.empty() || !can_start(owner)) continue;
      if (next == nullptr || rank(owner) < rank(*next)) next = &owner;
    }
    if (next == nullptr) return;
    Waiter& waiter = *next->waiters.front();
    leave_queue(*next, next->waiters.begin());
    start(*next);
    waiter.state = Waiter::State::granted;
    waiter.woken.set();
  }
}

void TurnQueue::leave_queue(Owner& owner, std::list<Waiter*>::iterator place) {
  if ((*place)->is_patient) --patient_count_;
  --load_.waiting;
  owner.waiters.erase(place);
}

bool TurnQueue::has_place_for(const Waiter& waiter) const {
  return waiter.is_patient ? patient_count_ < limits_.patient_queue
                           : load_.waiting - patient_count_ < limits_.queue;
}

// Refuses the newest waiter in that queue of the owner with the most requests, if that owner would
// still have as many as the newcomer.
bool TurnQueue::displace_for(const Owner& newcomer, bool is_patient) {
  const auto newest_of = [&](Owner& owner) {
    return std::find_if(owner.waiters.rbegin(), owner.waiters.rend(),
                        [&](const Waiter* each) { return each->is_patient == is_patient; });
  };
  Owner* busiest = nullptr;
  std::uint64_t most = newcomer.requests() + 1;
  for (auto& [id, owner] : owners_) {
    if (owner.requests() <= most || newest_of(owner) == owner.waiters.rend()) continue;
    busiest = &owner;
    most = owner.requests();
  }
  if (busiest == nullptr) return false;
  const auto place = std::prev(newest_of(*busiest).base());
  Waiter& waiter = **place;
  leave_queue(*busiest, place);
  waiter.state = Waiter::State::displaced;
  waiter.woken.set();
  return true;
}

std::string TurnQueue::why_full(const Owner& owner, const std::string& state) const {
  return subject_ + " " + state +
         (has_memory_for(owner) ? "" : ", with large answers that their clients have yet to read");
}

void TurnQueue::drain() {
  const std::lock_guard lock(mutex_);
  load_.is_draining = true;
  for (const auto& [id, owner] : owners_) {
    for (const Waiter* waiter : owner.waiters) waiter->woken.set();
  }
}

TurnQueue::Load TurnQueue::load() {
  const std::lock_guard lock(mutex_);
  return load_;
}

}  // namespace importgate::server
