// The defaults of a daemon's bounds, fitted to the limits of its container.
#pragma once

#include <cstdint>
#include <optional>

#include "gate/api/admission.h"
#include "gate/backends/local/cgroup_home.h"

namespace importgate::server {

struct DefaultSizes {
  Capacity capacity;
  std::uint64_t pool_bytes = 0;
  // For a request that names none.
  std::uint64_t memory_bytes = 0;
};

// `concurrency` is the operator's, if given.
DefaultSizes default_sizes(const ContainerLimits& container, std::uint64_t machine_cores,
                           std::optional<std::uint64_t> concurrency = {});

}  // namespace importgate::server
