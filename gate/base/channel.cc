#include "gate/base/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace importgate {
namespace {

struct Header {
  std::uint32_t type;
  std::uint32_t size;
};

}  // namespace

Channel::Channel(Fd socket, int cancel_fd) : socket_(std::move(socket)), cancel_fd_(cancel_fd) {
  checked(fcntl(fd(), F_SETFL, O_NONBLOCK), "fcntl");
}

bool Channel::poll_for(short events, std::span<pollfd> entries) {
  entries.last(2)[0] = {fd(), static_cast<short>(has_backlog() ? events | POLLOUT : events), 0};
  entries.last(2)[1] = {cancel_fd_, POLLIN, 0};
  if (!timer_) {
    checked(TEMP_FAILURE_RETRY(::poll(entries.data(), entries.size(), -1)), "poll");
  } else if (!timer_->poll(entries)) {
    has_timed_out_ = true;
    throw ChannelClosed();
  }
  if (entries.back().revents != 0) throw Interrupted();
  const short ready = entries.last(2)[0].revents;
  if ((ready & POLLOUT) != 0) send_backlog();
  return (ready & (events | ~POLLOUT)) != 0;
}

void Channel::await(short events) {
  for (std::array<pollfd, 2> entries{}; !poll_for(events, entries);) {
  }
}

bool Channel::poll(std::vector<pollfd>& others) {
  others.resize(others.size() + 2);
  const bool has_frame = poll_for(POLLIN, others);
  others.resize(others.size() - 2);
  return has_frame;
}

void Channel::add_to_backlog(const wire::Frame& frame) {
  if (frame.payload.size() > kMaxPayload) throw wire::Malformed("a message is too long to send");
  const Header header{frame.type, static_cast<std::uint32_t>(frame.payload.size())};
  backlog_.append(reinterpret_cast<const char*>(&header), sizeof header).append(frame.payload);
}

void Channel::send_backlog() {
  if (backlog_.empty()) return;
  const ssize_t sent = ::send(fd(), backlog_.data(), backlog_.size(), MSG_NOSIGNAL);
  if (would_block(sent)) return;
  has_lost_message_ |= sent < 0;
  backlog_.erase(0, sent < 0 ? backlog_.size() : sent);
}

void Channel::send_frame(const wire::Frame& frame) {
  // There is nearly always room, and under gVisor each system call is slow.
  if (cancel_fd_ >= 0) await(POLLOUT);
  add_to_backlog(frame);
  flush();
}

void Channel::flush() {
  for (send_backlog(); has_backlog(); send_backlog()) await(POLLOUT);
  backlog_.shrink_to_fit();
  if (has_lost_message_) throw ChannelClosed();
}

void Channel::receive_exactly(char* into, std::size_t count) {
  for (std::size_t have = 0; have < count;) {
    const ssize_t got = read(fd(), into + have, count - have);
    if (got <= 0 && !would_block(got)) throw ChannelClosed();
    have += std::max<ssize_t>(got, 0);
    if (have < count) await(POLLIN);
  }
}

wire::Frame Channel::receive() {
  Header header{};
  if (cancel_fd_ >= 0 || timer_) await(POLLIN);
  receive_exactly(reinterpret_cast<char*>(&header), sizeof header);
  if (header.size > kMaxPayload) throw wire::Malformed("a message is too long");
  wire::Frame frame{header.type, std::string(header.size, '\0')};
  receive_exactly(frame.payload.data(), header.size);
  return frame;
}

}  // namespace importgate
