// Process 1 of every sandbox. Its standard input is the channel to the gate.
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <exception>
#include <optional>

#include "gate/base/channel.h"
#include "gate/guest/folders.h"
#include "gate/guest/inputs.h"
#include "gate/guest/products.h"
#include "gate/guest/protocol.h"
#include "gate/guest/rehearsal.h"
#include "gate/guest/walls.h"
#include "gate/guest/work.h"

namespace importgate::guest {
namespace {

void obey(wire::Frame frame, Worker& worker, ChangeTracker& changes, Channel& gate) {
  if (frame.is<Start>()) {
    const auto start = frame.as<Start>();
    if (worker.perform(start)) send_products(start.artifact_paths, changes, gate);
  } else if (frame.is<Read>()) {
    send_file(frame.as<Read>().path, gate);
  } else if (frame.is<ReadPart>()) {
    gate.send(read_part(frame.as<ReadPart>()));
  } else if (frame.is<List>()) {
    gate.send(list_workspace(frame.as<List>().path));
  } else if (frame.is<Answer>() || frame.is<StreamData>() || frame.is<StreamCredit>()) {
    worker.pass_on(frame);
  } else if (frame.is<NextInput>()) {
    changes = {};
    worker.prepare_for_input(frame.as<NextInput>());
  } else if (frame.is<Resume>()) {
    worker.resume();
  } else if (frame.is<KillAll>()) {
    worker.kill_all();
  } else if (!frame.is<Interrupt>()) {
    receive_inputs(std::move(frame), worker.input(), changes, gate);
  }
}

// Answers a Setup with Ready or Failure, and gives which.
bool start_up(const Setup& setup, std::optional<Worker>& worker, Channel& gate) {
  Fault step = Fault::wall;
  const bool is_restored = worker.has_value();
  try {
    is_restored ? check_walls(setup) : raise_walls(setup);
    step = Fault::interpreter;
    worker ? worker->renew_interpreter() : void(worker.emplace(setup, gate));
    if (setup.is_saved || is_restored) rehearse_run();
  } catch (const std::exception& error) {
    if (dynamic_cast<const UnfitModules*>(&error) != nullptr) step = Fault::unfit;
    gate.send(Failure{step, error.what()});
    gate.receive();
    return false;
  }
  gate.send(worker->take_report());
  return true;
}

// Once there is work, returns only when the channel closes, so that the keeper takes its last
// readings while the sandbox still stands.
void supervise(Channel& gate) {
  Setup setup;
  std::optional<Worker> worker;
  do {
    setup = gate.receive().as<Setup>();
    if (!start_up(setup, worker, gate)) return;
  } while (setup.is_saved);
  while (!worker->await_first_order()) {
    // A pool replaces a sandbox that has gone, but would not notice one that is useless. A
    // template's end also clears away any sandbox that it had half forked.
    if (!setup.is_session || setup.is_template()) return;
    worker->replace_interpreter();
  }
  ChangeTracker changes;
  while (true) obey(gate.receive(), *worker, changes, gate);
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
  } catch (const ChannelClosed&) {
    return 0;
  } catch (const std::exception& error) {
    dprintf(STDERR_FILENO, "supervisor: %s\n", error.what());
  }
  return 1;
}
