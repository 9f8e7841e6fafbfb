#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gate/sandbox/backend.h"

namespace importgate {

using Backends = std::vector<std::unique_ptr<Backend>>;

// Every backend, cheapest first, whether or not it works on this machine. `container_cgroup` is
// as for a Gate.
Backends make_backends(const std::string& container_cgroup);

}  // namespace importgate
