// Process 1 of every sandbox. Its standard input is the channel to the gate.
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <exception>
#include <optional>

#include "gate/base/channel.h"
#include "gate/guest/protocol.h"
#include "gate/guest/script_process.h"
#include "gate/guest/walls.h"
#include "gate/guest/workspace.h"

namespace importgate::guest {
namespace {

void supervise(Channel& gate) {
  const auto setup = gate.receive().as<Setup>();
  std::optional<ScriptProcess> script;
  Fault step = Fault::wall;
  try {
    raise_walls(setup);
    step = Fault::interpreter;
    script.emplace(setup);
    gate.send(Ready{});
    step = Fault::inputs;
    receive_inputs(gate);
    gate.send(Ready{});
  } catch (const std::exception& error) {
    return gate.send(Failure{step, error.what()});
  }

  const auto start = gate.receive().as<Start>();
  gate.send(Started{});
  gate.send(script->run(start, gate));
  send_artifacts(start.artifact_paths, gate);
  gate.send(Done{});
}

}  // namespace
}  // namespace importgate::guest

int main() {
  using namespace importgate;
  umask(022);
  signal(SIGPIPE, SIG_IGN);
  try {
    Channel gate{Fd(STDIN_FILENO)};
    guest::supervise(gate);
    // The keeper takes its last readings while the sandbox still stands.
    gate.receive();
  } catch (const ChannelClosed&) {
    return 0;
  } catch (const std::exception& error) {
    dprintf(STDERR_FILENO, "supervisor: %s\n", error.what());
  }
  return 1;
}
