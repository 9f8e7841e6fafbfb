#include "gate/guest/child_monitor.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <optional>

#include "gate/guest/script_clock.h"

namespace importgate::guest {
namespace {

// The places in the list for poll. The inherited pipes come next, and the streams last.
constexpr std::size_t kChildSignals = OutputRelay::kStreams;
constexpr std::size_t kGate = kChildSignals + 1;
constexpr std::size_t kServices = kGate + 1;
constexpr std::size_t kControl = kServices + 1;
constexpr std::size_t kInherited = kControl + 1;

std::optional<Clock::time_point> earlier_of(std::optional<Clock::time_point> first,
                                            std::optional<Clock::time_point> second) {
  if (first && second) return std::min(*first, *second);
  return first ? first : second;
}

}  // namespace

void SupervisorState::pass_on(const wire::Frame& frame) {
  if (!streams.receive(frame)) services.pass_answer(frame.as<Answer>());
}

void SupervisorState::inherit_pipes(Child& child) {
  constexpr std::size_t kMostPipes = 256;
  std::erase_if(inherited_pipes, [](const Fd& pipe) { return !pipe; });
  for (Fd& pipe : child.pipes) {
    if (inherited_pipes.size() < kMostPipes) inherited_pipes.push_back(std::move(pipe));
  }
}

ChildMonitor::ChildMonitor(SupervisorState& state, Child& child, const Start& start,
                           ReplyReader on_reply)
    : state_(state),
      child_(child),
      on_reply_(std::move(on_reply)),
      output_(state.gate, child, start.output_bytes) {}

void SupervisorState::drain_inherited(std::span<pollfd> polled) {
  for (std::size_t i = 0; i < polled.size(); ++i) {
    pollfd& pipe = polled[i];
    if (pipe.revents == 0 || !read_some(pipe.fd, kChunkBytes).empty()) continue;
    if ((pipe.revents & POLLHUP) == 0) continue;
    inherited_pipes.at(i).close();
    pipe.fd = -1;
  }
}

ChildMonitor::Ending ChildMonitor::watch_for(std::uint64_t milliseconds,
                                             std::uint64_t function_wait_ms) {
  auto& [gate, processes, services, streams, inherited_pipes] = state_;
  ScriptClock clock(processes, std::chrono::milliseconds(milliseconds),
                    std::chrono::milliseconds(function_wait_ms));
  std::vector<pollfd> fds(kInherited, {-1, POLLIN, 0});
  fds[kChildSignals].fd = processes.fd();
  fds[kGate].fd = gate.fd();
  if (on_reply_) fds[kControl].fd = child_.control.get();
  for (const Fd& pipe : inherited_pipes) fds.push_back({pipe.get(), POLLIN, 0});
  const std::size_t first_stream = fds.size();

  while (!child_.wait_status) {
    const int wait = clock.update(earlier_of(services.asked_at(), output_.full_since()),
                                  streams.awaits_function());
    if (wait == 0) return Ending::deadline;
    output_.prepare(fds);
    fds.resize(first_stream);
    streams.prepare(gate, fds);
    fds[kGate].events = gate.has_backlog() ? POLLIN | POLLOUT : POLLIN;
    fds[kServices].fd = services.fd();
    checked(TEMP_FAILURE_RETRY(poll(fds.data(), fds.size(), wait)), "poll");

    output_.relay(fds);
    streams.relay(gate, std::span(fds).subspan(first_stream));
    state_.drain_inherited(std::span(fds).subspan(kInherited, inherited_pipes.size()));
    if (fds[kChildSignals].revents != 0) processes.reap();
    if ((fds[kGate].revents & ~POLLOUT) != 0) {
      const wire::Frame frame = gate.receive();
      if (frame.is<Interrupt>()) return Ending::interrupted;
      if (frame.is<KillAll>()) {
        processes.kill_all();
        return Ending::killed;
      }
      state_.pass_on(frame);
    }
    if (fds[kServices].revents != 0) services.pass_question(gate, &output_);
    if (fds[kControl].revents == 0) continue;
    const std::string bytes = read_some(fds[kControl].fd, kChunkBytes);
    if (bytes.empty()) fds[kControl].fd = -1;
    if (on_reply_(bytes)) return Ending::replied;
  }
  return Ending::exited;
}

}  // namespace importgate::guest
