#include "gate/result.h"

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
  return nth(reason, "policy", "invalid", "isolation", "request", "environment");
}

std::string_view name_of(guest::Absence absence) {
  return nth(absence, "not_found", "not_regular", "unreadable", "over_limit", "bad_name",
             "sandbox_stopped");
}

std::string_view name_of(keeper::Mechanism mechanism) {
  return nth(mechanism, "watchdog", "cgroup-v1", "cgroup-v2");
}

std::string_view name_of(keeper::Breach breach) {
  return nth(breach, "none", "timeout", "cpu", "memory");
}

}  // namespace importgate
