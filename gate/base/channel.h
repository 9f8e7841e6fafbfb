// Frames over a stream socket.
#pragma once

#include <poll.h>

#include <chrono>
#include <cstddef>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "gate/base/peer_timer.h"
#include "gate/base/posix.h"
#include "gate/base/wire.h"

namespace importgate {

// The peer has gone, or has used up its time.
class ChannelClosed : public std::runtime_error {
 public:
  ChannelClosed() : std::runtime_error("the sandbox went away") {}
};

class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("cancelled") {}
};

// Calls block until they are done, unless they say otherwise, and throw ChannelClosed or
// wire::Malformed.
class Channel {
 public:
  static constexpr std::size_t kMaxPayload = std::size_t{4} << 20;

  // Once `cancel_fd` is readable, every call throws Interrupted.
  explicit Channel(Fd socket, int cancel_fd = -1);

  int fd() const { return socket_.get(); }
  int cancel_fd() const { return cancel_fd_; }
  void set_cancel_fd(int fd) { cancel_fd_ = fd; }

  // Bounds the calls that follow, taken together, as a PeerTimer counts. They must come from the
  // calling thread.
  void set_timeout(std::chrono::milliseconds timeout) { timer_.emplace(timeout); }
  bool has_timed_out() const { return has_timed_out_; }

  template <wire::Record Message>
  void send(const Message& message) {
    send_frame(wire::Frame::of(message));
  }
  // Sends, unless the peer has gone. What the peer sent before it went can still be received.
  template <wire::Record Message>
  void offer(const Message& message) try {
    send(message);
  } catch (const ChannelClosed&) {
    return;
  }

  // Never blocks: what the socket has no room for stays in a backlog, ahead of later messages.
  // Every wait sends some of the backlog. If the peer has gone, the next receive says so.
  template <wire::Record Message>
  void post(const Message& message) {
    add_to_backlog(wire::Frame::of(message));
    send_backlog();
  }
  // As `post`, but sends nothing yet, so that several messages can share a system call.
  template <wire::Record Message>
  void queue(const Message& message) {
    add_to_backlog(wire::Frame::of(message));
  }
  bool has_backlog() const { return !backlog_.empty(); }
  std::size_t backlog_bytes() const { return backlog_.size(); }
  // Sends as much of the backlog as the socket has room for.
  void send_backlog();
  // Sends all of the backlog.
  void flush();

  // Waits once: for a frame, for one of the others, or for room for the backlog. True for a frame.
  bool poll(std::vector<pollfd>& others);
  wire::Frame receive();

 private:
  void add_to_backlog(const wire::Frame& frame);
  void send_frame(const wire::Frame& frame);
  void receive_exactly(char* into, std::size_t count);
  // Fills in the last two entries itself. False if only the others or the backlog were ready.
  bool poll_for(short events, std::span<pollfd> entries);
  void await(short events);

  Fd socket_;
  int cancel_fd_;
  std::optional<PeerTimer> timer_;
  bool has_timed_out_ = false;
  bool has_lost_message_ = false;
  std::string backlog_;
};

}  // namespace importgate
