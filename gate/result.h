// What came of a request.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "analyzer/network/endpoint.h"
#include "analyzer/report/report.h"
#include "gate/guest/protocol.h"
#include "gate/refusal.h"
#include "gate/request.h"
#include "gate/sandbox/budget.h"

namespace importgate {

enum class Ran { no, yes, unknown };
enum class Status { completed, failed, timed_out, out_of_memory, cancelled, refused, lost };

struct Stream {
  std::string bytes;
  bool truncated = false;
};

// One thing that a script showed, in each of its forms.
struct Display {
  struct Form {
    std::string mime_type;
    // Empty if an artifact holds them.
    std::string bytes;
    std::optional<std::size_t> artifact;
  };

  std::vector<Form> forms;
  // How many bytes of standard output came before it.
  std::uint64_t stdout_offset = 0;
};

// All that a sandbox has to tell.
struct Outcome {
  Ran ran = Ran::no;
  Status status = Status::refused;
  std::optional<int> exit_code;
  std::optional<int> signal;
  Stream out;
  Stream err;
  // The figures come last.
  std::vector<File> artifacts;
  std::size_t figure_count = 0;
  std::vector<guest::Missing> missing_artifacts;
  std::vector<Display> displays;
  bool displays_truncated = false;
  guest::Listing changed_files;
  bool has_read_stdin = false;
  Usage usage;
  // Why the sandbox was lost.
  std::string fault;

  // In a session. Unless its interpreter died, how a cell ended is that interpreter's word.
  bool is_interpreters_word = false;
  bool reached_its_end = false;
  std::optional<Stream> value;
  bool variables_lost = false;
  bool has_jobs = false;
};

struct PoolOrigin {
  // How the sandbox was made, such as "forked" or "prestarted". The text is static.
  std::string_view kind;
  // The installed packages that the sandbox had loaded.
  std::vector<std::string> preloaded;
};

// Where a script ran.
struct Placement {
  Isolation isolation = Isolation::kernel;
  std::string backend;
  LimitMechanism mechanism = LimitMechanism::watchdog;
  std::string runtime_name;
  std::string runtime_version;
  // Nothing if the sandbox started cold.
  std::optional<PoolOrigin> pool;
  std::vector<std::string> mounts;
};

struct SeenImport {
  std::string name;
  bool allowed = false;
  // Whether the scan had found and allowed it.
  bool predicted = false;
};

// The guest's own word.
struct SeenImports {
  std::vector<SeenImport> imports;
  bool truncated = false;
};

// A call that reached the caller of a run or cell.
struct FunctionCall {
  std::string name;
  std::string arguments_sha256;
  // Nothing if the script or cell ended first.
  std::optional<std::string> answer_sha256;
  bool has_raised = false;
};

// `failed` is for a granted host that could not be reached.
enum class NetworkDecision { allowed, refused, failed };

// All requests for one endpoint that fared alike.
struct NetworkUse {
  // Empty if they named none that could be read.
  Endpoint endpoint;
  NetworkDecision decision = NetworkDecision::allowed;
  std::string cause;
  std::uint64_t requests = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
};

struct NetworkLog {
  std::vector<NetworkUse> uses;
  bool truncated = false;
};

// A request as the daemon received it.
struct HttpOrigin {
  std::optional<std::string> method;
  std::optional<std::string> path;
  std::optional<std::string> nonce;
  std::optional<std::string> body_sha256;
  std::optional<std::string> traceparent;
};

// Which input of which batch a record is for.
struct BatchPlace {
  // Of the batch's own record.
  std::string id;
  std::size_t index = 0;
};

struct Record {
  std::string id;
  // A request is known by its HTTP message or, if it had none, by the digest of its parts.
  std::variant<std::string, HttpOrigin> request;
  std::string policy_sha256;
  std::optional<std::string> script_sha256;
  std::optional<std::string> token_name;
  std::optional<std::string> session_id;
  std::optional<BatchPlace> batch;
  bool is_unscanned = false;
  Limits limits;
  std::optional<Placement> placement;
  // Nothing if there was no guard.
  std::optional<SeenImports> seen;
  std::vector<FunctionCall> calls;
  NetworkLog network;
  std::chrono::system_clock::time_point started_at;
  std::chrono::system_clock::time_point finished_at;
  std::chrono::microseconds scan_time{0};
  std::chrono::microseconds start_up_time{0};
  std::chrono::microseconds run_time{0};
};

struct Result {
  Outcome outcome;
  std::optional<Refusal> refusal;
  // Nothing if the request was refused before the scan.
  std::optional<Report> report;
  Record record;
  struct InSession {
    bool has_ended = false;
  };
  std::optional<InSession> session;
  // Of a batch that was begun: a result for each input, with no report.
  std::vector<Result> batch;
};

// Of its output, artifacts and displays.
std::uint64_t payload_bytes(const Outcome& outcome);

std::string_view name_of(Status status);
std::string_view name_of(Refusal::Reason reason);
std::string_view name_of(guest::Absence absence);
std::string_view name_of(guest::EntryKind kind);
std::string_view name_of(LimitMechanism mechanism);
std::string_view name_of(Breach breach);
std::string_view name_of(NetworkDecision decision);

// For a probe that did not do as it should.
std::string what_happened(const Result& result);

}  // namespace importgate
