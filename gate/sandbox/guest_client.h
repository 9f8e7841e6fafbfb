// The steps of the guest protocol that a sandbox's start and its later calls share.
#pragma once

#include <chrono>
#include <span>
#include <string>
#include <string_view>

#include "gate/guest/protocol.h"
#include "gate/sandbox/backend.h"
#include "gate/sandbox/service.h"

namespace importgate {

// For starting, and for moving files in or out. None of it counts against the script's deadline.
inline constexpr std::chrono::milliseconds kStepTime = std::chrono::seconds(30);
// The supervisor stops a script at its deadline, and the gate destroys a sandbox whose supervisor
// does not. A sandbox keeps its results this much longer for a gate that is stalled.
inline constexpr std::chrono::milliseconds kStallAllowance = std::chrono::minutes(5);

class GuestClient {
 public:
  GuestClient(Instance& instance, const SandboxSpec& spec) : instance_(instance), spec_(spec) {}

  // For a backend: has the supervisor try the walls and start the interpreter. `since` is when the
  // sandbox began to start. Throws as Backend::start does.
  // Gives the host's paths for Ready::files_in_use.
  std::vector<std::string> boot(const guest::Setup& setup,
                                std::chrono::system_clock::time_point since);

  // True if the frame is a question, which it answers. A question that no service takes gets a
  // bare yes.
  bool answer(const wire::Frame& frame, std::span<const Service> services);
  // The next frame that is no question. Throws a Refusal if that is the supervisor's Failure.
  wire::Frame receive_reply(std::span<const Service> services = {});

  // Throws the Refusal that a supervisor's Failure stands for.
  [[noreturn]] void refuse_for(const guest::Failure& failure);

  // The sandbox's ending, in which a supervisor that used up its time has breached the deadline.
  Instance::Ending destroy();
  // Destroys a sandbox that went away before its script, and throws a Refusal that says why.
  [[noreturn]] void refuse_for_collapse();

 private:
  Instance& instance_;
  const SandboxSpec& spec_;
};

// A sandbox's diagnostics, short and safe to show.
std::string one_line(std::string_view diagnostics);

}  // namespace importgate
