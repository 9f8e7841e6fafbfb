// The defaults of a daemon's bounds, fitted to the limits of its container.
#pragma once

#include <cstdint>

#include "gate/api/admission.h"
#include "gate/backends/local/cgroup_home.h"

namespace importgate::server {

struct DefaultSizes {
  Capacity capacity;
  std::uint64_t pool_bytes = 0;
  // For a request that names none.
  std::uint64_t memory_bytes = 0;
};

DefaultSizes default_sizes(const ContainerLimits& container, std::uint64_t machine_cores);

}  // namespace importgate::server
