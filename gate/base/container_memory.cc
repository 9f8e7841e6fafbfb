#include "gate/base/container_memory.h"

#include <algorithm>

#include "gate/base/posix.h"
#include "gate/base/text.h"

namespace importgate {
namespace {

// The watchdog looks every 10 ms, in which no sandbox can fill this much.
constexpr std::uint64_t kLargestReserve = std::uint64_t{1} << 30;
// Under v1, no limit is written as a number near 2^63.
constexpr std::uint64_t kUnlimitedFrom = std::uint64_t{1} << 62;

std::optional<std::uint64_t> cgroup_number(const std::string& cgroup, const char* v2_file,
                                           const char* v1_file) {
  std::optional<std::string> text = read_small_file(cgroup + v2_file);
  if (!text) text = read_small_file(cgroup + v1_file);
  return leading_number(text.value_or(""));
}

std::uint64_t reclaimable_bytes(const std::string& cgroup) {
  const std::string stat = read_small_file(cgroup + "/memory.stat").value_or("");
  std::uint64_t bytes = 0;
  for (const std::string key : {"active_file ", "inactive_file ", "slab_reclaimable "}) {
    // Under v1 only the totals cover the cgroups below.
    bytes += number_after(stat, "total_" + key).value_or(number_after(stat, key).value_or(0));
  }
  return bytes;
}

}  // namespace

std::optional<std::uint64_t> memory_limit_of(const std::string& cgroup) {
  if (cgroup.empty()) return std::nullopt;
  const auto limit = cgroup_number(cgroup, "/memory.max", "/memory.limit_in_bytes");
  return limit < kUnlimitedFrom ? limit : std::nullopt;
}

MemoryRoom memory_room_in(const std::string& cgroup) {
  const auto limit = memory_limit_of(cgroup);
  if (!limit) return {};
  const std::uint64_t reserve = std::min(*limit / 8, kLargestReserve);
  std::uint64_t used =
      cgroup_number(cgroup, "/memory.current", "/memory.usage_in_bytes").value_or(0);
  if (used + 2 * reserve > *limit) used -= std::min(used, reclaimable_bytes(cgroup));
  return {*limit - std::min(used, *limit), reserve};
}

}  // namespace importgate
