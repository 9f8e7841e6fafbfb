// One sandbox whose Python variables and workspace last from call to call.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/cells.h"
#include "gate/base/event.h"
#include "gate/digest.h"
#include "gate/gate.h"
#include "gate/sandbox/sandbox.h"
#include "gate/services/guard.h"
#include "gate/services/proxy.h"
#include "gate/session/background_jobs.h"
#include "gate/session/workspace_modules.h"

namespace importgate {

struct SessionPlan {
  // Only the limits, the floor and the policy count.
  Request settings;
  std::chrono::milliseconds lifetime = std::chrono::minutes(15);
  std::chrono::milliseconds idle_time = std::chrono::minutes(5);
  // Of the settings' policy as it was sent, by which a client that attaches knows that policy.
  std::optional<std::string> request_policy_sha256;
  std::string id = random_id();
};

// Safe to share between threads; calls take turns. A refusal is a result, not an exception. Once
// a control's `cancel_fd` is readable, a cell or command is stopped, and the session goes on.
class Session {
 public:
  // Returns once the interpreter is up. Throws a Refusal, or Interrupted.
  Session(Gate& gate, Terms terms, SessionPlan plan);

  // Of a request, these take the script's bytes, the inputs, the invocation, the artifact paths,
  // the timeout and the CPU limit.
  Result run_cell(Request request, const RunControl& control);
  Result run_command(Request request, const RunControl& control);

  Result write(Request request);
  // The file is the result's one artifact, or is missing.
  Result read(const std::string& path);
  Result list(const std::string& path, guest::Listing& listing);

  // Gives a file's bytes to the sink, or throws a Refusal if there are more than `most`.
  using Upload = std::function<void(std::uint64_t most, const ByteSink& sink)>;
  // `file` has no bytes. Its `stream_size` is 0 if the size is not known.
  Result upload(File& file, const Upload& source);
  // The receiver gets each part in turn, one even of an empty file, and gives false to stop. A file
  // that cannot be sent is the result's one missing artifact.
  Result download(const std::string& path, const std::function<bool(const guest::Part&)>& receiver);

  // Has the session end so long from now, unless that is later than `most` after its opening.
  Result extend(std::chrono::milliseconds lifetime, std::chrono::milliseconds most);

  // For an answer about the session itself.
  Result describe() const;

  // A call has come that may have to wait so long, which is not idleness. Zero takes that back.
  void expect_call(std::chrono::milliseconds wait);

  // Stops any call, and returns when nothing of the sandbox is left. Gives the traffic that no
  // call's record has.
  NetworkLog end();
  // Whether the session has ended or, with no call under way, is past its time.
  bool is_over() const { return Clock::now() >= over_at_.load(); }

  // Readable once the session is being ended, which a call that waits for its client must heed.
  int ending_fd() const { return stop_.fd(); }

  const std::string& id() const { return plan_.id; }
  const SessionPlan& plan() const { return plan_; }
  Isolation isolation() const { return isolation_; }
  const std::string& policy_sha256() const { return terms_.policy.sha256(); }
  std::chrono::system_clock::time_point expires_at() const { return expires_at_.load(); }
  bool allows_shell() const;
  // Whether each of the session's mounts is among these.
  bool has_only(const std::vector<Mount>& mounts) const;

 private:
  Result call(const std::function<void(Result&)>& work);
  void set_lifetime(std::chrono::milliseconds lifetime);
  void pause(std::chrono::milliseconds extra = {});
  void stop_jobs();
  void admit(Request& request, Result& result) const;
  // How much can be written without passing the memory limit. Throws a Refusal if `bytes` cannot.
  std::uint64_t require_memory_for(std::uint64_t bytes);
  void write_inputs(const Request& request);
  std::vector<Service> services();
  StreamServices stream_services() { return {.connections = proxy_ ? &*proxy_ : nullptr}; }
  void refresh_runtime();
  // First rewrites the request's cell as plain Python.
  Report scan_cell(Request& request);
  // Before the first cell: moves the files to a sandbox that has the cell's packages loaded.
  void move_to_warmer_sandbox(const Request& cell, const Report& report);
  std::string judge_module(const guest::SourceQuestion& question);
  void perform(guest::Work work, const Request& request, const RunControl& control, Result& result);

  Gate& gate_;
  const Terms terms_;
  const SessionPlan plan_;
  const std::vector<Policy> policies_;
  Isolation isolation_ = Isolation::kernel;
  // `describe` does not wait for a call to end.
  mutable std::mutex placement_mutex_;
  Placement placement_;
  std::atomic<std::chrono::system_clock::time_point> expires_at_;
  std::atomic<Clock::time_point> over_at_;
  Event stop_;

  // Guards all below.
  std::mutex mutex_;
  Clock::time_point opened_at_;
  Clock::time_point deadline_;
  std::optional<Sandbox> sandbox_;
  // For the names of installed packages.
  std::shared_ptr<const Runtime> runtime_;
  WorkspaceModules modules_;
  CellHistory history_;
  std::optional<Guard> guard_;
  // Connections last from call to call.
  std::optional<Proxy> proxy_;
  // No cell or command has run, so the sandbox holds nothing but the files that were written.
  bool is_unused_ = true;
  std::uint64_t cells_ = 0;
  std::uint64_t figures_ = 0;
  // What the jobs that the last cell or command left may still use.
  std::chrono::milliseconds background_cpu_{0};
  // What a job did that cost the variables, for the next cell to report.
  std::optional<std::string_view> loss_between_calls_;
  std::string end_cause_ = "it was closed, or its time was up";
  // Last, since its thread uses the sandbox and the services.
  std::unique_ptr<BackgroundJobs> jobs_;
};

}  // namespace importgate
