#include "gate/result.h"

#include <fmt/format.h>

#include <array>

namespace importgate {
namespace {

template <typename Enum, typename... Names>
std::string_view nth(Enum value, Names... names) {
  return std::array<std::string_view, sizeof...(names)>{names...}.at(
      static_cast<std::size_t>(value));
}

}  // namespace

std::string_view name_of(Status status) {
  return nth(status, "completed", "failed", "timed_out", "out_of_memory", "cancelled", "refused",
             "lost");
}

std::string_view name_of(Refusal::Reason reason) {
  return nth(reason, "policy", "invalid", "isolation", "request", "permission", "unsupported",
             "environment", "capacity");
}

std::string_view name_of(guest::Absence absence) {
  return nth(absence, "not_found", "not_regular", "unreadable", "over_limit", "bad_name",
             "sandbox_stopped");
}

std::string_view name_of(guest::EntryKind kind) {
  return nth(kind, "file", "folder", "other");
}

std::string_view name_of(LimitMechanism mechanism) {
  return nth(mechanism, "watchdog", "cgroup-v1", "cgroup-v2");
}

std::string_view name_of(Breach breach) {
  return nth(breach, "none", "timeout", "cpu", "memory");
}

std::string_view name_of(NetworkDecision decision) {
  return nth(decision, "allowed", "refused", "failed");
}

std::uint64_t payload_bytes(const Outcome& outcome) {
  std::uint64_t bytes = outcome.out.bytes.size() + outcome.err.bytes.size();
  if (outcome.value) bytes += outcome.value->bytes.size();
  for (const File& artifact : outcome.artifacts) bytes += artifact.bytes.size();
  for (const Display& display : outcome.displays) {
    for (const Display::Form& form : display.forms) bytes += form.bytes.size();
  }
  return bytes;
}

std::string what_happened(const Result& result) {
  if (result.refusal) return result.refusal->what();
  const Outcome& outcome = result.outcome;
  return fmt::format("the probe's status was {}: {}", name_of(outcome.status),
                     (outcome.fault + outcome.out.bytes + outcome.err.bytes).substr(0, 500));
}

}  // namespace importgate
