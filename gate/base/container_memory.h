// How much memory is left in the container, or other cgroup, that holds the gate and its sandboxes.
//
// At a container's limit the kernel kills all its processes, where Kubernetes has asked for that.
// So the gate keeps two reserves free. A large sandbox that grows into the first is stopped, and
// any sandbox that grows into the second.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace importgate {

struct MemoryRoom {
  // Cached files count as free, since the kernel can drop them. Exact only near the limit.
  std::uint64_t free_bytes = UINT64_MAX;
  std::uint64_t reserve_bytes = 0;

  bool lets_grow(std::uint64_t sandbox_bytes) const {
    return free_bytes >= (sandbox_bytes >= reserve_bytes ? 2 : 1) * reserve_bytes;
  }
  bool takes_new_work() const { return free_bytes >= reserve_bytes + reserve_bytes / 2; }
};

// Each takes the folder of a cgroup, v1 or v2. An empty name stands for no limit.
std::optional<std::uint64_t> memory_limit_of(const std::string& cgroup);
MemoryRoom memory_room_in(const std::string& cgroup);

}  // namespace importgate
