// The requests of docs/openapi.yaml.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "gate/chunked_bytes.h"
#include "gate/refusal.h"
#include "gate/request.h"

namespace importgate {
struct SessionPlan;
}

namespace importgate::server {

// A scan is outside the run's deadline and its memory limit, so a scan's input must be small.
inline constexpr std::uint64_t kMaxCodeBytes = kMebibyte;

// The limits that the operator allows.
struct LimitRange {
  // For a request that names no limits.
  Limits usual;
  std::chrono::milliseconds max_timeout = kMaxTimeout;
  std::uint64_t max_memory_bytes = 4096 * kMebibyte;
  std::chrono::milliseconds max_session_lifetime = std::chrono::hours(1);
  std::uint64_t max_disk_bytes = 4096 * kMebibyte;

  std::chrono::milliseconds max_cpu() const {
    return usual.cpu.value_or(max_timeout * kDefaultCores);
  }
};

// Each throws a Refusal.
void require_code_size(std::uint64_t bytes_to_scan,
                       Refusal::Reason reason = Refusal::Reason::request);
Request parse_request(ChunkedBytes body, const LimitRange& range);
Request parse_batch(ChunkedBytes body, const LimitRange& range);
// SandboxFusion's request.
Request parse_run_code(ChunkedBytes body, const LimitRange& range);
SessionPlan parse_session_plan(ChunkedBytes body, const LimitRange& range);
Request parse_cell(ChunkedBytes body, const LimitRange& range);
// The command is the script.
Request parse_command(ChunkedBytes body, const LimitRange& range);
std::chrono::milliseconds parse_lifetime(ChunkedBytes body, const LimitRange& range);
Request parse_files(ChunkedBytes body);
std::string parse_path(ChunkedBytes body);

}  // namespace importgate::server
