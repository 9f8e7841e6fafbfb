// Passes the guard's questions to the gate, and its answers back. To a question about a module's
// source, it adds that source.
#pragma once

#include "gate/base/channel.h"

namespace importgate::guest {

class GuardRelay {
 public:
  // Listens at an abstract address, which only the sandbox's own processes can reach.
  GuardRelay();

  int fd() const { return socket_.get(); }
  // Waits for the gate, but never for the script. False if the gate sent Interrupt meanwhile.
  bool relay_one(Channel& gate);

 private:
  Fd socket_;
};

}  // namespace importgate::guest
