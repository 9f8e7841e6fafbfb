#include "gate/api/sizing.h"

#include <algorithm>

#include "gate/pool/options.h"

namespace importgate::server {

DefaultSizes default_sizes(const ContainerLimits& container, std::uint64_t machine_cores,
                           std::optional<std::uint64_t> concurrency) {
  const std::uint64_t cores = std::min(machine_cores, container.cores.value_or(machine_cores));
  const std::uint64_t memory = container.memory_bytes.value_or(UINT64_MAX);
  // The memory's `parts`th part, in whole units, between `least` units and the usual value.
  const auto share = [&](std::uint64_t usual, std::uint64_t parts, std::uint64_t least,
                         std::uint64_t unit = 1) {
    return std::min(usual, std::max(least, memory / parts / unit) * unit);
  };
  Capacity capacity;
  capacity.concurrency =
      concurrency.value_or(share(std::max<std::uint64_t>(4, 2 * cores), 512 * kMebibyte, 2));
  capacity.sessions = share(capacity.sessions, 128 * kMebibyte, 2);
  // All bodies together then take an eighth.
  capacity.body_bytes = share(capacity.body_bytes,
                              8 * std::max<std::uint64_t>(4, capacity.concurrency), 4, kMebibyte);
  return {capacity, share(kDefaultPoolBytes, 4, 0, kMebibyte),
          share(Limits().memory_bytes, 2, 128, kMebibyte)};
}

}  // namespace importgate::server
