#pragma once

#include <chrono>
#include <cstdint>

namespace importgate::keeper {

struct Reading {
  std::chrono::microseconds cpu{0};
  std::uint64_t memory_bytes = 0;
  bool out_of_memory = false;
  // How many processes the kernel has killed for memory.
  std::uint64_t memory_kills = 0;
};

// Measures a whole sandbox from the host.
class Meter {
 public:
  virtual ~Meter() = default;
  virtual Reading read() = 0;
  // For a meter whose readings give the peak so far.
  virtual void restart_peak() {}
  // The memory that ending the sandbox would give back, near enough.
  virtual std::uint64_t memory_in_use() = 0;
};

}  // namespace importgate::keeper
