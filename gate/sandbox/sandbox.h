// One sandbox, for one run.
//
//   gate ── keeper ── bubblewrap ── [runsc ──] supervisor ── interpreter ── the script's children
//     └────────────────── channel ─────────────────┘
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gate/base/channel.h"
#include "gate/result.h"
#include "gate/sandbox/backend.h"
#include "gate/sandbox/guest_reader.h"
#include "gate/sandbox/keeper_process.h"

namespace importgate {

struct SandboxSpec {
  const RootFilesystem& filesystem;
  std::vector<std::string> argv;
  std::vector<std::string> environment;
  Limits limits;
  keeper::CgroupHome cgroups;
  // Once this descriptor is readable, the sandbox is stopped.
  int cancel_fd = -1;
};

struct Job {
  // The script is one of these.
  std::vector<const File*> files;
  std::vector<std::string> artifact_paths;
  OutputListener on_output;
  // Answers the guard. With none, a question gets an empty answer.
  std::function<std::string(std::string_view question)> on_question;
};

class Sandbox {
 public:
  // Returns when the walls have been tried and the interpreter is waiting for its script. Throws
  // a Refusal, or Interrupted; either way nothing is left behind.
  Sandbox(const Backend& backend, const SandboxSpec& spec);

  // Writes the files, runs the script and destroys the sandbox. Throws as the constructor does,
  // but only while it is certain that nothing has run.
  Outcome run(const Job& job);

 private:
  Sandbox(const SandboxSpec& spec, const Launch& launch);
  Sandbox(const SandboxSpec& spec, const Launch& launch, FdPair channel, FdPair info);

  // Gives the next frame, unless it is the supervisor's Failure.
  wire::Frame receive_unless_failed();
  void send_files(const std::vector<const File*>& files);
  void follow_script(const Job& job, GuestReader& reader);
  [[noreturn]] void refuse_for_collapse();
  void conclude(const GuestReader& reader, Outcome& outcome);

  Limits limits_;
  Channel guest_;
  KeeperProcess keeper_;
};

}  // namespace importgate
