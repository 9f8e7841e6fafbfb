// What to run, and within which limits.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/policy/policy.h"
#include "analyzer/report/report.h"
#include "gate/base/byte_sink.h"

namespace importgate {

// Weakest first.
enum class Isolation { container, kernel, vm };
inline constexpr std::array kIsolations{Isolation::container, Isolation::kernel, Isolation::vm};

constexpr std::string_view name_of(Isolation isolation) {
  constexpr std::array names{"container", "kernel", "vm"};
  return names.at(static_cast<std::size_t>(isolation));
}

inline constexpr std::uint64_t kMebibyte = std::uint64_t{1} << 20;
// Of the inputs that a request holds in memory, standard input included.
inline constexpr std::uint64_t kMaxInputBytes = 64 * kMebibyte;
// Of a file that is streamed.
inline constexpr std::uint64_t kMaxFileBytes = 1024 * kMebibyte;
inline constexpr std::size_t kMaxInputs = 4096;
inline constexpr std::size_t kMaxBatchInputs = 1000;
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
  bool is_executable = false;
  // The rest is for inputs.
  bool is_folder = false;
  // Takes the place of `bytes`, for a file that is too large to hold and needs no scan.
  ByteSource stream;
  std::uint64_t stream_size = 0;

  std::uint64_t size() const { return stream ? stream_size : bytes.size(); }
  void write(const ByteSink& sink) const { stream ? stream(sink) : sink(bytes); }
};

// What a script, cell or command is given besides files.
struct Invocation {
  std::string standard_input;
  std::vector<std::string> arguments;
  std::map<std::string, std::string> variables;
  // Of a command. Empty for the workspace itself.
  std::string working_folder;
  // Has the outcome say whether the script read its standard input, even if that is empty.
  bool watches_stdin = false;
  // The names of the host functions.
  std::vector<std::string> functions;

  bool has_stdin() const { return watches_stdin || !standard_input.empty(); }

  // Each as NAME=VALUE.
  std::vector<std::string> environment() const {
    std::vector<std::string> entries;
    entries.reserve(variables.size());
    for (const auto& [name, value] : variables) entries.emplace_back(name + "=").append(value);
    return entries;
  }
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
  Invocation invocation;
  // Of a batch: the script runs once with each as its standard input.
  std::vector<std::string> batch_inputs;

  bool is_batch() const { return !batch_inputs.empty(); }
};

}  // namespace importgate
