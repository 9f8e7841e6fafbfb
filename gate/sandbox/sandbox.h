// One sandbox in use, for one run or one session: the gate's side of the guest protocol.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gate/result.h"
#include "gate/sandbox/backend.h"
#include "gate/sandbox/guest_client.h"
#include "gate/sandbox/guest_reader.h"
#include "gate/sandbox/not_started.h"
#include "gate/sandbox/stream_client.h"

namespace importgate {

struct Job {
  // A single run's script is one of these.
  std::vector<const File*> files;
  std::vector<std::string> artifact_paths;
  OutputListener on_output;
  std::vector<Service> services;
  const Invocation* invocation = nullptr;
  StreamServices streams;
  // How long the script's clock may stand still for its host functions.
  std::chrono::milliseconds function_wait{0};

  // In a session.
  guest::Work work = guest::Work::script;
  std::string name;
  std::string text;
  std::uint64_t* figures_so_far = nullptr;
  // Once this descriptor is readable, the work is stopped, but not the sandbox.
  int interrupt_fd = -1;
};

class Sandbox {
 public:
  // Takes a waiting instance. Once `cancel_fd` is readable, every call is cancelled.
  Sandbox(SandboxSpec spec, std::unique_ptr<Instance> instance, int cancel_fd);

  const SandboxSpec& spec() const { return spec_; }
  bool has_died() const { return instance_->has_died(); }
  // Gives the instance up, to be destroyed.
  std::unique_ptr<Instance> release() && { return std::move(instance_); }

  // Writes the files and runs the script, once, and leaves no process of the script.
  OrNotStarted<Outcome> run(const Job& job, const Limits& limits);

  // Before each `run` of a batch. Throws unless the sandbox is then as good as new. Without
  // `may_fork`, each input gets an interpreter that is started anew.
  void prepare_for_input(bool may_fork);

  // A session's calls each lie between `wake` and `pause_until`. After a Refusal the sandbox goes
  // on; after any other exception it must be destroyed.
  void wake();
  // Writes all of the files or none. A file's stream may throw a Refusal.
  void write(const std::vector<const File*>& files, const Invocation& invocation = {},
             Clock::time_point end_of_life = Clock::time_point::max());
  // How much the files could grow by before the sandbox reached its memory limit.
  std::uint64_t free_memory();
  // Call `write` for the job's files and standard input first.
  OrNotStarted<Outcome> perform(const Job& job, const Limits& limits,
                                Clock::time_point end_of_life);
  // Gives one artifact, or one that is missing.
  Outcome read(const std::string& path);
  guest::Part read_part(const std::string& path, std::uint64_t offset,
                        Clock::time_point end_of_life);
  guest::Listing list(const std::string& path);
  // The sandbox is destroyed soon after the deadline, or if it computes in the meantime.
  void pause_until(Clock::time_point deadline);

  struct BackgroundRun {
    std::chrono::milliseconds cpu{0};
    bool variables_lost = false;
    Breach overrun = Breach::none;
  };
  // Lets the processes run until `stop_fd` is readable or they have used `cpu`, and stops them.
  BackgroundRun run_in_background(std::span<const Service> services, const StreamServices& streams,
                                  std::chrono::milliseconds cpu, Clock::time_point deadline,
                                  int stop_fd);

  bool is_destroyed() const { return is_destroyed_; }
  // Says what lay behind the error.
  std::string destroy_for(const std::exception& error);

 private:
  GuestClient client() { return {*instance_, spec_}; }
  Channel& channel() { return instance_->channel(); }
  // Gives the supervisor so much time for what follows. Without `cpu`, CPU time is not counted.
  void allow(std::chrono::milliseconds time, std::chrono::milliseconds cpu = {},
             Clock::time_point end_of_life = Clock::time_point::max());

  void await_memory_at_rest();

  // True if the frame is a question or a stream's, which it deals with.
  bool serve(const wire::Frame& frame, std::span<const Service> services,
             const StreamServices& streams);
  // From Start to Done. `on_started` may set the limits.
  OrNotStarted<Outcome> execute(const Job& job, const Limits& limits,
                                const std::function<void()>& on_started);
  // Gives the limit that the work passed and was stopped for, if any.
  Breach read_until_exit(const Job& job, GuestReader& reader);
  // After a session has passed its memory limit: waits until it is within the limit again, and
  // kills every process if that is needed. True if it did. Throws ChannelClosed.
  bool reclaim_memory(bool has_killed_all);
  // Takes a session's readings after a cell or command. Nothing if the sandbox has ended.
  std::optional<Usage> usage_after(const Job& job, Breach overrun, Outcome& outcome);
  // Without the `usage` of a sandbox that goes on, it destroys the sandbox.
  void conclude(const GuestReader& reader, const std::optional<Usage>& usage, Outcome& outcome);

  SandboxSpec spec_;
  std::unique_ptr<Instance> instance_;
  StreamClient streams_;
  bool is_destroyed_ = false;
  // In a batch: the memory in use before the first input, and the last input's peak.
  std::optional<std::uint64_t> memory_at_rest_;
  std::uint64_t last_peak_ = 0;
};

}  // namespace importgate
