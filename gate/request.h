// What to run, and within which limits.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/policy/policy.h"
#include "analyzer/report/report.h"

namespace importgate {

// Weakest first.
enum class Isolation { container, kernel, vm };
inline constexpr std::array kIsolations{Isolation::container, Isolation::kernel, Isolation::vm};

constexpr std::string_view name_of(Isolation isolation) {
  constexpr std::array names{"container", "kernel", "vm"};
  return names.at(static_cast<std::size_t>(isolation));
}

inline constexpr std::uint64_t kMebibyte = std::uint64_t{1} << 20;
inline constexpr std::uint64_t kMaxInputBytes = 64 * kMebibyte;
inline constexpr std::size_t kMaxInputs = 1024;
inline constexpr std::chrono::milliseconds kMaxTimeout = std::chrono::seconds(300);
// The default CPU time is that of this many cores until the deadline.
inline constexpr int kDefaultCores = 2;

struct Limits {
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  // Over all processes.
  std::optional<std::chrono::milliseconds> cpu;
  // Over all processes and files, the sandbox's own included.
  std::uint64_t memory_bytes = 1024 * kMebibyte;
  // Threads count too.
  std::uint64_t processes = 64;
  // For each writable folder.
  std::uint64_t disk_bytes = 256 * kMebibyte;
  // For each stream.
  std::uint64_t output_bytes = kMebibyte;

  std::chrono::milliseconds cpu_time() const { return cpu.value_or(timeout * kDefaultCores); }
};

// A path in the workspace, and its bytes.
struct File {
  std::string path;
  std::string bytes;
};

struct Request {
  File script{"main.py", ""};
  Language language = Language::python;
  std::vector<File> inputs;
  std::vector<std::string> artifact_paths;
  Limits limits;
  // Can raise the gate's floor, never lower it.
  std::optional<Isolation> minimum_isolation;
  // Must pass as well as the operator's.
  std::optional<Policy> policy;
  // The script came as a string, not as a file's bytes.
  bool script_is_text = false;
};

}  // namespace importgate
