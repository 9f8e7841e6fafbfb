#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gate/keeper/protocol.h"

namespace importgate {

// Where this process may make cgroups, below the one that it was started in. Where it may not,
// the mechanism is the watchdog.
//
// Under v2 a cgroup with processes in it cannot have limited children. So a gate that is alone in
// its cgroup moves itself into a child named `gate`.
keeper::CgroupHome find_cgroup_home();

// The folder of the process's own cgroup, given the text of /proc/self/cgroup and
// /proc/self/mountinfo. An empty controller asks for v2.
std::optional<std::string> own_cgroup_folder(std::string_view controller, std::string_view cgroups,
                                             std::string_view mounts);

}  // namespace importgate
