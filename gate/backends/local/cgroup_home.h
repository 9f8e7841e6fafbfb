#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gate/backends/local/keeper/protocol.h"

namespace importgate {

// Where this process may make cgroups, below the one that it was started in. Where it may not,
// the mechanism is the watchdog.
//
// Under v2 the cgroup must be delegated. Its processes, this one and any that share the cgroup,
// are moved into a child named `importgate.host`, where all their limits still apply.
keeper::CgroupHome find_cgroup_home();

// The tightest limits of the cgroups that this process is in, such as its container's.
struct ContainerLimits {
  // The folder of the cgroup that has `memory_bytes`.
  std::string memory_cgroup;
  std::optional<std::uint64_t> memory_bytes;
  // The CPU quota, rounded up.
  std::optional<std::uint64_t> cores;
};
ContainerLimits find_container_limits();

// The folder of the process's own cgroup, given the text of /proc/self/cgroup and
// /proc/self/mountinfo. An empty controller asks for v2.
std::optional<std::string> own_cgroup_folder(std::string_view controller, std::string_view cgroups,
                                             std::string_view mounts);

}  // namespace importgate
