#include "gate/guest/follower.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace importgate::guest {

void Household::inherit_pipes(Child& child) {
  constexpr std::size_t kMostPipes = 256;
  std::erase_if(inherited_pipes, [](const Fd& pipe) { return !pipe; });
  for (Fd& pipe : child.pipes) {
    if (inherited_pipes.size() < kMostPipes) inherited_pipes.push_back(std::move(pipe));
  }
}

Follower::Follower(Household& household, Child& child, const Start& start, ReplyReader on_reply)
    : household_(household),
      child_(child),
      on_reply_(std::move(on_reply)),
      room_{start.output_bytes + 1, start.output_bytes + 1} {}

bool Follower::relay(std::size_t stream) {
  std::string bytes = read_some(child_.pipes.at(stream).get(), kChunkBytes);
  if (bytes.empty()) return false;
  bytes.resize(std::min<std::uint64_t>(bytes.size(), room_.at(stream)));
  room_.at(stream) -= bytes.size();
  if (!bytes.empty()) household_.gate.send(Output{stream == 1, std::move(bytes)});
  return true;
}

void Follower::drain_inherited(std::span<pollfd> polled) {
  for (std::size_t i = 0; i < polled.size(); ++i) {
    pollfd& pipe = polled[i];
    if (pipe.revents == 0 || !read_some(pipe.fd, kChunkBytes).empty()) continue;
    if ((pipe.revents & POLLHUP) == 0) continue;
    household_.inherited_pipes.at(i).close();
    pipe.fd = -1;
  }
}

Follower::Ending Follower::follow_for(std::uint64_t milliseconds) {
  const auto deadline = Clock::now() + std::chrono::milliseconds(milliseconds);
  auto& [gate, processes, guard, inherited_pipes] = household_;
  std::vector<pollfd> fds{{child_.pipes[0].get(), POLLIN, 0},
                          {child_.pipes[1].get(), POLLIN, 0},
                          {processes.fd(), POLLIN, 0},
                          {gate.fd(), POLLIN, 0},
                          {guard.fd(), POLLIN, 0},
                          {on_reply_ ? child_.control.get() : -1, POLLIN, 0}};
  const std::size_t own_count = fds.size();
  for (const Fd& pipe : inherited_pipes) fds.push_back({pipe.get(), POLLIN, 0});
  while (!child_.wait_status) {
    if (Clock::now() >= deadline) return Ending::deadline;
    checked(TEMP_FAILURE_RETRY(poll(fds.data(), fds.size(), milliseconds_until(deadline))), "poll");
    for (std::size_t i = 0; i < room_.size(); ++i) {
      const bool hung_up = (fds[i].revents & POLLHUP) != 0;
      if (fds[i].revents != 0 && !relay(i) && hung_up) fds[i].fd = -1;
    }
    drain_inherited(std::span(fds).subspan(own_count));
    if (fds[2].revents != 0) processes.reap();
    if (fds[3].revents != 0) {
      gate.receive().as<Interrupt>();
      return Ending::interrupted;
    }
    if (fds[4].revents != 0 && !guard.relay_one(gate)) return Ending::interrupted;
    if (fds[5].revents == 0) continue;
    const std::string bytes = read_some(fds[5].fd, kChunkBytes);
    if (bytes.empty()) fds[5].fd = -1;
    if (on_reply_(bytes)) return Ending::replied;
  }
  return Ending::exited;
}

void Follower::finish() {
  // More than the largest pipe holds, but an end for a writer that has escaped being stopped.
  constexpr int kMostChunks = 64;
  for (std::size_t i = 0; i < room_.size(); ++i) {
    for (int chunk = 0; chunk < kMostChunks && relay(i); ++chunk) {
    }
  }
}

}  // namespace importgate::guest
