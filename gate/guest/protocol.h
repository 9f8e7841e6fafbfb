// What the gate and the supervisor, the sandbox's first process, say to each other.
//
//   gate                       supervisor
//   Setup               ->     checks the walls, starts the interpreter
//                       <-     Ready
//   (FileStart, Data*)* ->     writes the script and its inputs
//   Ready               ->
//                       <-     Ready
//   Start               ->
//                       <-     Started
//                       <-     Output, or
//   GuardAnswer         <->    GuardQuestion, any number of times
//                       <-     Exited
//                       <-     (FileStart, Data* | Missing)*, Done
//
// In place of either Ready, the supervisor may answer Failure. Nothing runs before Start.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace importgate::guest {

inline constexpr const char* kWorkspace = "/workspace";
inline constexpr const char* kSupervisorPath = "/importgate/supervisor";
// The script's user and group, as the sandbox numbers them.
inline constexpr unsigned kScriptId = 1000;
// The interpreter writes one byte here once it is up, and reads one before it opens the script.
inline constexpr int kHandshakeFd = 3;

inline constexpr std::size_t kChunkBytes = std::size_t{64} << 10;
inline constexpr std::size_t kMaxArtifactBytes = std::size_t{64} << 20;
inline constexpr std::size_t kMaxArtifacts = 256;
inline constexpr std::size_t kMaxPathDepth = 16;
inline constexpr std::size_t kMaxQuestionBytes = 2048;
// How many names the search for artifacts may meet.
inline constexpr std::size_t kMaxArtifactEntries = 4096;

struct Setup {
  static constexpr std::uint32_t kType = 1;
  std::string seccomp_program;
  std::vector<std::string> runtime_paths;
  std::vector<std::string> scratch_paths;
  std::uint64_t disk_bytes = 0;
  std::uint64_t processes = 0;
  std::vector<std::string> argv;
  std::vector<std::string> environment;
  static auto fields(auto& m) {
    return std::tie(m.seccomp_program, m.runtime_paths, m.scratch_paths, m.disk_bytes, m.processes,
                    m.argv, m.environment);
  }
};

struct Ready {
  static constexpr std::uint32_t kType = 2;
  static auto fields(auto& /*m*/) { return std::tie(); }
};

enum class Fault : std::uint8_t { wall, interpreter, inputs };

struct Failure {
  static constexpr std::uint32_t kType = 3;
  Fault fault = Fault::wall;
  std::string message;
  static auto fields(auto& m) { return std::tie(m.fault, m.message); }
};

struct FileStart {
  static constexpr std::uint32_t kType = 4;
  std::string path;
  static auto fields(auto& m) { return std::tie(m.path); }
};

struct Data {
  static constexpr std::uint32_t kType = 5;
  std::string bytes;
  static auto fields(auto& m) { return std::tie(m.bytes); }
};

struct Start {
  static constexpr std::uint32_t kType = 6;
  std::uint64_t timeout_ms = 0;
  std::uint64_t output_bytes = 0;
  std::vector<std::string> artifact_paths;
  static auto fields(auto& m) { return std::tie(m.timeout_ms, m.output_bytes, m.artifact_paths); }
};

struct Started {
  static constexpr std::uint32_t kType = 7;
  static auto fields(auto& /*m*/) { return std::tie(); }
};

// A stream is relayed up to one byte past its limit, which shows the gate that it was cut.
struct Output {
  static constexpr std::uint32_t kType = 8;
  bool is_stderr = false;
  std::string bytes;
  static auto fields(auto& m) { return std::tie(m.is_stderr, m.bytes); }
};

// Sent once every process of the script is dead.
struct Exited {
  static constexpr std::uint32_t kType = 9;
  int wait_status = 0;
  bool timed_out = false;
  static auto fields(auto& m) { return std::tie(m.wait_status, m.timed_out); }
};

enum class Absence : std::uint8_t {
  not_found,
  not_regular,
  unreadable,
  over_limit,
  bad_name,
  sandbox_stopped
};

struct Missing {
  static constexpr std::uint32_t kType = 10;
  std::string path;
  Absence absence = Absence::not_found;
  static auto fields(auto& m) { return std::tie(m.path, m.absence); }
};

struct Done {
  static constexpr std::uint32_t kType = 11;
  static auto fields(auto& /*m*/) { return std::tie(); }
};

struct GuardQuestion {
  static constexpr std::uint32_t kType = 12;
  std::string text;
  static auto fields(auto& m) { return std::tie(m.text); }
};

struct GuardAnswer {
  static constexpr std::uint32_t kType = 13;
  std::string text;
  static auto fields(auto& m) { return std::tie(m.text); }
};

}  // namespace importgate::guest
