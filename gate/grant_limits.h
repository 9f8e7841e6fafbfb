// The operator's bounds on host functions and on the network, for each script, cell or command.
#pragma once

#include <chrono>
#include <cstdint>

namespace importgate {

struct GrantLimits {
  std::uint64_t calls = 256;
  // How long the script's clock may stand still for functions, in all.
  std::chrono::milliseconds call_wait = std::chrono::minutes(30);
  // Open at once.
  std::uint64_t connections = 128;
  // Tunnels count too.
  std::uint64_t requests = 10'000;
  // Sent and received together.
  std::uint64_t traffic_bytes = std::uint64_t{4} << 30;
};

}  // namespace importgate
