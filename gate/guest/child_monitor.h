// Watches one script, cell or command until it ends, and relays its output, questions and streams.
#pragma once

#include <poll.h>

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "gate/base/channel.h"
#include "gate/guest/output_relay.h"
#include "gate/guest/processes.h"
#include "gate/guest/service_relay.h"
#include "gate/guest/stream_relay.h"

namespace importgate::guest {

// What outlasts a call.
struct SupervisorState {
  Channel& gate;
  Processes processes;
  ServiceRelay services;
  StreamRelay streams;

  // Takes a stream's frame or an Answer, even after the work that it was for has ended.
  void pass_on(const wire::Frame& frame);

  // Background processes may hold an ended child's pipes, and would die of SIGPIPE if we closed
  // them. What they write is read during later calls, and dropped.
  void inherit_pipes(Child& child);
  // Takes poll's entry for each inherited pipe, in their order.
  void drain_inherited(std::span<pollfd> polled);
  std::vector<Fd> inherited_pipes;
};

class ChildMonitor {
 public:
  enum class Ending { exited, replied, deadline, interrupted, killed };
  // Takes bytes from the child's control socket, and says whether the child's reply is whole.
  using ReplyReader = std::function<bool(std::string_view)>;

  ChildMonitor(SupervisorState& state, Child& child, const Start& start, ReplyReader on_reply = {});

  // The time is that of a ScriptClock.
  Ending watch_for(std::uint64_t milliseconds, std::uint64_t function_wait_ms = 0);
  // Relays the rest of the output, once nothing writes any more.
  void finish() { output_.finish(); }

 private:
  SupervisorState& state_;
  Child& child_;
  ReplyReader on_reply_;
  OutputRelay output_;
};

}  // namespace importgate::guest
