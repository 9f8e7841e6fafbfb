#include "gate/guest/background.h"

#include <poll.h>
#include <unistd.h>

#include <span>
#include <vector>

namespace importgate::guest {

void run_in_background(SupervisorState& state) {
  auto& [gate, processes, services, streams, inherited_pipes] = state;
  std::vector<pollfd> fds{{gate.fd(), POLLIN, 0}, {processes.fd(), POLLIN, 0}, {-1, POLLIN, 0}};
  const std::size_t first_pipe = fds.size();
  for (const Fd& pipe : inherited_pipes) fds.push_back({pipe.get(), POLLIN, 0});
  const std::size_t first_stream = fds.size();
  Processes::thaw();
  while (true) {
    fds.resize(first_stream);
    streams.prepare(gate, fds);
    fds[0].events = gate.has_backlog() ? POLLIN | POLLOUT : POLLIN;
    fds[2].fd = services.fd();
    checked(TEMP_FAILURE_RETRY(poll(fds.data(), fds.size(), -1)), "poll");
    gate.send_backlog();
    streams.relay(gate, std::span(fds).subspan(first_stream));
    state.drain_inherited(std::span(fds).subspan(first_pipe, inherited_pipes.size()));
    if (fds[1].revents != 0) processes.reap();
    if (fds[2].revents != 0) services.pass_question(gate);
    if ((fds[0].revents & ~POLLOUT) == 0) continue;
    const wire::Frame frame = gate.receive();
    if (frame.is<Interrupt>()) break;
    frame.is<KillAll>() ? processes.kill_all() : state.pass_on(frame);
  }
  processes.freeze();
}

}  // namespace importgate::guest
