#include <cstdint>

#include "tests/fuzz/targets.h"

// The size picks the variant, so that an input is an ordinary file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace importgate::fuzz;
  try_calls({reinterpret_cast<const char*>(data), size}, size % kCallsVariants);
  return 0;
}
