// What the gate and the supervisor, the sandbox's first process, say to each other.
//
//   gate                       supervisor
//   Setup               ->     checks the walls, starts the interpreter
//                       <-     Ready
//   Setup               ->     in a restored sandbox: checks the walls, renews the interpreter
//                       <-     Ready
//
// Then any of these. A single run has one of each of the first two.
//
//   (FileStart, Data*)* ->     writes the files
//   Reserve             ->     before a file that is streamed
//                       <-     Ready
//   StdinStart, Data*   ->     if there is standard input
//   Ready               ->     or Interrupt, to have none of them written
//                       <-     Ready
//
//   Start               ->
//                       <-     Started
//   Interrupt           ->     at any time; it is ignored if it comes too late
//                       <-     Output, or
//   Answer              <->    a question for one of the gate's services, one at a time
//   Stream*             <->    calls of host functions, and connections: see gate/base/streams.h
//                       <-     Exited
//                       <-     (FileStart, Data* | DisplayStart, Data* | Missing)*
//                       <-     Listing, if any file has changed
//                       <-     Done
//
//   NextInput           ->     before the files of each input of a batch
//                       <-     Ready
//
//   Read                ->
//                       <-     (FileStart, Data* | Missing), Done
//
//   ReadPart            ->
//                       <-     Part
//
//   List                ->
//                       <-     Listing
//
//   Resume              ->     lets a session's processes run between calls, with questions and
//   streams Interrupt           ->     stops them again
//                       <-     Paused
//
//   KillAll             ->     at any time: ends every process of a session, and keeps its files
//
// In place of Ready or Started, the supervisor may answer Failure. Nothing runs before Start.
// An interpreter that is starting may ask questions too.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "gate/guest/mounts.h"

namespace importgate::guest {

inline constexpr const char* kSupervisorPath = "/importgate/supervisor";
// The script's user and group, as the sandbox numbers them.
inline constexpr unsigned kScriptId = 1000;
// The interpreter writes '!' here once it is up, and reads one byte before it opens the script.
// Before the '!' it may name the folders of the modules that it has loaded, each ended by a NUL,
// and after a '=' each file that it has open or mapped. If it is to be saved, it does all this once
// before the save, and again after the restore.
// If the byte that it reads is '+', the script's settings follow: see `settings_of`.
// If it is '*', the interpreter becomes a batch's server: see batch_server/batch_server.cc.
// In a session, it goes on to take cells here, and to say how each ended.
inline constexpr int kHandshakeFd = 3;
// Where a template's interpreter finds the socket for its orders.
inline constexpr int kTemplateFd = 4;
// With this, a template's interpreter says that its modules cannot be copied safely.
inline constexpr int kUnfitExitCode = 3;
// An adopted interpreter's id, and the first of the supervisor's three descriptors for it: its
// control socket, its standard output and its standard error.
inline constexpr int kAdoptedPid = 2;
inline constexpr int kFirstAdoptedFd = 3;
// Where the interpreter saves what it displays, under names that sort in their order.
// gate/sandbox/display_file.h has the format.
inline constexpr const char* kDisplayFolder = "/tmp/.importgate-displays";
// Where a script that has host functions calls them. Node 18 cannot use an abstract address.
inline constexpr const char* kFunctionSocket = "/dev/shm/.importgate-functions";
// On the sandbox's own loopback, if a host or route is granted.
inline constexpr std::uint16_t kProxyPort = 61080;
inline constexpr std::size_t kMaxCallsAtOnce = 16;
// Above the gate's own limit, so that the gate can say why it refuses a connection.
inline constexpr std::size_t kMaxProxyStreams = 320;
// How long an interrupted cell has to end, before its interpreter is killed.
inline constexpr std::uint64_t kInterruptGraceMs = 1000;

inline constexpr std::size_t kChunkBytes = std::size_t{64} << 10;
inline constexpr std::size_t kMaxArtifactBytes = std::size_t{64} << 20;
inline constexpr std::size_t kMaxArtifacts = 256;
inline constexpr std::size_t kMaxDisplays = 1024;
inline constexpr std::size_t kPartBytes = std::size_t{1} << 20;
inline constexpr std::size_t kMaxPathDepth = 16;
inline constexpr std::size_t kMaxQuestionBytes = 2048;
inline constexpr std::size_t kMaxModuleBytes = std::size_t{1} << 20;
inline constexpr std::size_t kMaxValueBytes = std::size_t{1} << 20;
// How many names a listing, or the search for artifacts, may meet.
inline constexpr std::size_t kMaxArtifactEntries = 4096;

struct Setup {
  static constexpr std::uint32_t kType = 1;
  std::vector<std::string> runtime_paths;
  // The operator's mounts.
  std::vector<std::string> data_paths;
  std::vector<PrivateMount> mounts;
  std::vector<std::string> argv;
  std::vector<std::string> environment;
  // The interpreter's, beyond what a shell command gets too.
  std::vector<std::string> interpreter_environment;
  // The interpreter loads modules before there is a script, so it may print nothing.
  bool must_start_quietly = false;
  bool has_proxy = false;
  bool is_session = false;

  // The backend sets the rest.

  // Empty if the backend has installed the filter.
  std::string seccomp_program;
  // The script's RLIMIT_NPROC. Which processes count towards it depends on the kernel.
  std::uint64_t process_rlimit = 0;
  // The host's user appears as root in the sandbox, and the script is to have that user's rights.
  bool maps_script_to_root = false;
  // The interpreter is running already: see kAdoptedPid.
  bool adopts_interpreter = false;
  // For a template, the supervisor's descriptor that the interpreter gets as kTemplateFd.
  int template_fd = -1;
  // The sandbox is saved once it is ready, and each restored copy gets a Setup of its own.
  bool is_saved = false;

  bool is_template() const { return template_fd >= 0; }
  static auto fields(auto& m) {
    return std::tie(m.runtime_paths, m.data_paths, m.mounts, m.argv, m.environment,
                    m.interpreter_environment, m.must_start_quietly, m.has_proxy, m.is_session,
                    m.seccomp_program, m.process_rlimit, m.maps_script_to_root,
                    m.adopts_interpreter, m.template_fd, m.is_saved);
  }
};

struct Ready {
  static constexpr std::uint32_t kType = 2;
  // In answer to Setup: the folders of the modules that the interpreter has loaded.
  std::vector<std::string> loaded_folders;
  // Of an interpreter that is to be saved: the files that it has open or mapped.
  std::vector<std::string> files_in_use;
  static auto fields(auto& m) { return std::tie(m.loaded_folders, m.files_in_use); }
};

enum class Fault : std::uint8_t { wall, interpreter, inputs, working_folder, no_room, unfit };

struct Failure {
  static constexpr std::uint32_t kType = 3;
  Fault fault = Fault::wall;
  std::string message;
  static auto fields(auto& m) { return std::tie(m.fault, m.message); }
};

enum class EntryKind : std::uint8_t { file, folder, other };

struct FileStart {
  static constexpr std::uint32_t kType = 4;
  std::string path;
  bool is_executable = false;
  // Only an input can be a folder.
  EntryKind kind = EntryKind::file;
  static auto fields(auto& m) { return std::tie(m.path, m.is_executable, m.kind); }
};

// The next file is of this size, so a workspace without the room can refuse it at once.
struct Reserve {
  static constexpr std::uint32_t kType = 27;
  std::uint64_t bytes = 0;
  static auto fields(auto& m) { return std::tie(m.bytes); }
};

struct StdinStart {
  static constexpr std::uint32_t kType = 21;
  static auto fields(auto& /*m*/) { return std::tie(); }
};

struct Data {
  static constexpr std::uint32_t kType = 5;
  std::string bytes;
  static auto fields(auto& m) { return std::tie(m.bytes); }
};

enum class Work : std::uint8_t { script, cell, command };

struct Start {
  static constexpr std::uint32_t kType = 6;
  std::uint64_t timeout_ms = 0;
  std::uint64_t output_bytes = 0;
  std::vector<std::string> artifact_paths;
  Work work = Work::script;
  // A cell's name in tracebacks, and the cell or the command.
  std::string name;
  std::string text;
  // Whether standard input has just been sent.
  bool has_stdin = false;
  std::vector<std::string> arguments;
  // Each is NAME=VALUE.
  std::vector<std::string> variables;
  // Of a command, within the workspace.
  std::string working_folder;
  // The names of the host functions, and how long the clock may stand still for them.
  std::vector<std::string> functions;
  std::uint64_t function_wait_ms = 0;
  static auto fields(auto& m) {
    return std::tie(m.timeout_ms, m.output_bytes, m.artifact_paths, m.work, m.name, m.text,
                    m.has_stdin, m.arguments, m.variables, m.working_folder, m.functions,
                    m.function_wait_ms);
  }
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

// Sent once every process of the script is dead or, in a session, stopped.
struct Exited {
  static constexpr std::uint32_t kType = 9;
  int wait_status = 0;
  bool timed_out = false;
  bool was_interrupted = false;
  // A cell ended and its interpreter lives, so `wait_status` is what the interpreter said.
  bool is_interpreters_word = false;
  bool reached_its_end = false;
  bool variables_lost = false;
  bool has_read_stdin = false;
  // A process or thread of the session would go on if it were resumed.
  bool has_jobs = false;
  // Like a stream, a value that was cut has one byte past its limit.
  bool has_value = false;
  std::string value;
  static auto fields(auto& m) {
    return std::tie(m.wait_status, m.timed_out, m.was_interrupted, m.is_interpreters_word,
                    m.reached_its_end, m.variables_lost, m.has_read_stdin, m.has_jobs, m.has_value,
                    m.value);
  }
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

struct Answer {
  static constexpr std::uint32_t kType = 13;
  // '+' or '-', and then any text. It is never empty, as gVisor delivers no empty datagram.
  std::string text;
  static auto fields(auto& m) { return std::tie(m.text); }
};

// Whether a module that is about to be imported passes the scan.
struct SourceQuestion {
  static constexpr std::uint32_t kType = 14;
  std::string path;
  std::string package;
  // With one byte past kMaxModuleBytes if it is longer.
  std::string bytes;
  static auto fields(auto& m) { return std::tie(m.path, m.package, m.bytes); }
};

// Asks for the next part of matplotlib's font list. At the end the answer has no text.
struct FontQuestion {
  static constexpr std::uint32_t kType = 20;
  std::uint64_t offset = 0;
  static auto fields(auto& m) { return std::tie(m.offset); }
};

constexpr bool is_question(std::uint32_t type) {
  return type == GuardQuestion::kType || type == SourceQuestion::kType ||
         type == FontQuestion::kType;
}

struct DisplayStart {
  static constexpr std::uint32_t kType = 15;
  // If so, this display and any later displays are left out, and no Data follows.
  bool is_over_limit = false;
  bool is_image = false;
  static auto fields(auto& m) { return std::tie(m.is_over_limit, m.is_image); }
};

struct Resume {
  static constexpr std::uint32_t kType = 22;
  static auto fields(auto& /*m*/) { return std::tie(); }
};

struct Paused {
  static constexpr std::uint32_t kType = 26;
  bool variables_lost = false;
  static auto fields(auto& m) { return std::tie(m.variables_lost); }
};

struct KillAll {
  static constexpr std::uint32_t kType = 23;
  static auto fields(auto& /*m*/) { return std::tie(); }
};

struct ReadPart {
  static constexpr std::uint32_t kType = 24;
  std::string path;
  std::uint64_t offset = 0;
  static auto fields(auto& m) { return std::tie(m.path, m.offset); }
};

struct Part {
  static constexpr std::uint32_t kType = 25;
  // Of the whole file.
  std::uint64_t size = 0;
  bool is_executable = false;
  // Up to kPartBytes.
  std::string bytes;
  bool is_missing = false;
  Absence absence = Absence::not_found;
  static auto fields(auto& m) {
    return std::tie(m.size, m.is_executable, m.bytes, m.is_missing, m.absence);
  }
};

// Empties the writable folders, and readies an interpreter that has run nothing.
struct NextInput {
  static constexpr std::uint32_t kType = 28;
  // Whether that interpreter may be a copy of the first.
  bool may_fork = false;
  static auto fields(auto& m) { return std::tie(m.may_fork); }
};

struct Interrupt {
  static constexpr std::uint32_t kType = 16;
  static auto fields(auto& /*m*/) { return std::tie(); }
};

struct Read {
  static constexpr std::uint32_t kType = 17;
  std::string path;
  static auto fields(auto& m) { return std::tie(m.path); }
};

struct List {
  static constexpr std::uint32_t kType = 18;
  // Empty for the workspace itself.
  std::string path;
  static auto fields(auto& m) { return std::tie(m.path); }
};

struct Entry {
  std::string path;
  EntryKind kind = EntryKind::file;
  std::uint64_t size = 0;
  bool is_executable = false;
  static auto fields(auto& m) { return std::tie(m.path, m.kind, m.size, m.is_executable); }
};

struct Listing {
  static constexpr std::uint32_t kType = 19;
  std::vector<Entry> entries;
  bool is_truncated = false;
  bool is_missing = false;
  Absence absence = Absence::not_found;
  static auto fields(auto& m) {
    return std::tie(m.entries, m.is_truncated, m.is_missing, m.absence);
  }
};

}  // namespace importgate::guest
