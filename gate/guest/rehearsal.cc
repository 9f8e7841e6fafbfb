#include "gate/guest/rehearsal.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "gate/guest/inputs.h"
#include "gate/guest/products.h"

namespace importgate::guest {

void rehearse_run() {
  constexpr const char* kName = "rehearsal";
  FdPair ends = make_socket_pair();
  Channel as_gate(std::move(ends.theirs));
  Channel gate(std::move(ends.ours));
  as_gate.send(Data{"#"});
  as_gate.send(Ready{});
  InputFile input;
  ChangeTracker changes;
  receive_inputs(wire::Frame::of(FileStart{kName}), input, changes, gate);
  send_products({}, changes, gate);
  checked(unlink((std::string(kWorkspace) + "/" + kName).c_str()), "end the rehearsal");
  // Neither has an effect.
  kill(getpid(), 0);
  waitpid(getpid(), nullptr, WNOHANG);
  read_some(as_gate.fd(), kChunkBytes);
}

}  // namespace importgate::guest
