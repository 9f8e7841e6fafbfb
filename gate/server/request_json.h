// The Request of docs/openapi.yaml.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "gate/request.h"

namespace importgate::server {

// A scan is outside the run's deadline and its memory limit, so what it is given must be small.
inline constexpr std::uint64_t kMaxCodeBytes = kMebibyte;

// The operator's.
struct LimitRange {
  // Those of a request that names none.
  Limits usual;
  std::chrono::milliseconds max_timeout = kMaxTimeout;
  std::uint64_t max_memory_bytes = 4096 * kMebibyte;
};

// Throws a Refusal.
Request parse_request(std::string_view body, const LimitRange& range);

}  // namespace importgate::server
