// The interpreter that runs the script, and every process that it starts.
#pragma once

#include <array>
#include <optional>

#include "gate/base/channel.h"
#include "gate/guest/guard_relay.h"
#include "gate/guest/protocol.h"

namespace importgate::guest {

class ScriptProcess {
 public:
  // Returns once the interpreter is up and waiting; throws with its last words if it dies first.
  explicit ScriptProcess(const Setup& setup);

  // Lets the interpreter open the script, and relays its output until it exits or time is up.
  // On return no process but the supervisor is left.
  Exited run(const Start& start, Channel& gate);

 private:
  struct Stream {
    Fd pipe;
    bool is_stderr = false;
    std::uint64_t room = 0;
  };

  // False when there was nothing to read.
  static bool relay(Stream& stream, Channel& gate);
  // False once no child is left.
  bool reap(int options);
  void kill_all();

  pid_t pid_ = -1;
  std::optional<int> wait_status_;
  Fd child_signals_;
  Fd handshake_;
  GuardRelay guard_;
  std::array<Stream, 2> streams_;
};

}  // namespace importgate::guest
