#include "gate/api/admission.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "gate/api/http_refusal.h"
#include "gate/guest/protocol.h"

namespace importgate::server {
namespace {

// The bound on all bodies together.
std::uint64_t transfer_bytes(const Capacity& capacity) {
  return capacity.body_bytes * std::max<std::uint64_t>(capacity.concurrency, 4);
}

TurnLimits turn_limits(const Capacity& capacity, const Limits& limits) {
  // For a cell's value, the report and the record. Output is held twice if it is sent as events.
  constexpr std::uint64_t kOtherFieldBytes = 4 * kMebibyte;
  const std::uint64_t answer_bytes =
      guest::kMaxArtifactBytes + 4 * limits.output_bytes + kOtherFieldBytes;
  // However small requests must be, no single answer may hold the daemon up.
  const std::uint64_t soft = std::max(transfer_bytes(capacity), 2 * answer_bytes);
  // A token passes the soft bound only by the turns that it already has, so one token alone stays
  // below the hard bound.
  return {capacity.concurrency,
          capacity.queue,
          capacity.wait,
          soft,
          soft + capacity.concurrency * answer_bytes,
          capacity.patient_queue};
}

}  // namespace

Admission::Admission(const Capacity& capacity, const Limits& limits)
    : bodies_(transfer_bytes(capacity), capacity.body_bytes),
      waiting_runs_(std::max(capacity.sessions, capacity.concurrency), 1),
      turns_(turn_limits(capacity, limits), "the daemon") {}

Lease Admission::count_request(const Caller& caller) {
  const std::uint64_t most = caller.concurrency.value_or(UINT64_MAX);
  auto taken = requests_.take(caller, 1, most);
  if (auto* lease = std::get_if<Lease>(&taken)) return std::move(*lease);
  refuse_for_capacity(
      fmt::format("this token may have {} request{} in hand at once", most, most == 1 ? "" : "s"),
      429);
}

Lease Admission::hold_body(const Caller& caller, std::uint64_t bytes) {
  auto taken = bodies_.take(caller, bytes);
  if (auto* lease = std::get_if<Lease>(&taken)) return std::move(*lease);
  refuse_for_capacity(std::get<Quota::Shortage>(taken) == Quota::Shortage::reserved
                          ? "the room that is left for large requests is kept for other tokens"
                          : "the daemon holds as many large requests as it can");
}

std::optional<Lease> Admission::hold_waiting_run(const Caller& caller) {
  auto taken = waiting_runs_.take(caller, 1);
  auto* lease = std::get_if<Lease>(&taken);
  return lease != nullptr ? std::optional(std::move(*lease)) : std::nullopt;
}

Lease Admission::hold_answer(const Caller& caller, std::uint64_t bytes) {
  return bytes > kConnectionBytes ? turns_.hold_unsent(caller.token_sha256, bytes) : Lease();
}

}  // namespace importgate::server
