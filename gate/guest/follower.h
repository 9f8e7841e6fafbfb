// Follows one script, cell or command: relays its output and the guard's questions.
#pragma once

#include <poll.h>

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "gate/base/channel.h"
#include "gate/guest/guard_relay.h"
#include "gate/guest/processes.h"

namespace importgate::guest {

// What outlasts a call.
struct Household {
  Channel& gate;
  Processes processes;
  GuardRelay guard;

  // Background processes may hold an ended child's pipes, and would die of SIGPIPE if we closed
  // them. What they write is read during later calls, and dropped.
  void inherit_pipes(Child& child);
  std::vector<Fd> inherited_pipes;
};

class Follower {
 public:
  enum class Ending { exited, replied, deadline, interrupted };
  // Takes bytes from the child's control socket, and says whether its reply is whole.
  using ReplyReader = std::function<bool(std::string_view)>;

  Follower(Household& household, Child& child, const Start& start, ReplyReader on_reply = {});

  Ending follow_for(std::uint64_t milliseconds);
  // Relays what is left in the pipes, once nothing writes to them.
  void finish();

 private:
  // False when there was nothing to read.
  bool relay(std::size_t stream);
  // Takes an entry for each inherited pipe, in their order.
  void drain_inherited(std::span<pollfd> polled);

  Household& household_;
  Child& child_;
  ReplyReader on_reply_;
  std::array<std::uint64_t, 2> room_;
};

}  // namespace importgate::guest
