#include "lint/digest.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>
#include <cstdint>

#include "lint/platform.h"

namespace importgate::lint {

std::string sha256(std::string_view bytes) {
  return fmt::format("{:02x}", fmt::join(platform::sha256(bytes), ""));
}

std::string unique_name() {
  static const std::string prefix = fmt::format("{:02x}", fmt::join(platform::random_bits(), ""));
  static std::atomic<std::uint32_t> count = 0;
  return fmt::format("{}{:08x}", prefix, count++);
}

}  // namespace importgate::lint
