// Accepts a script's calls of host functions and its connections to the proxy, and carries each to
// the gate as a stream.
#pragma once

#include <poll.h>

#include <span>
#include <vector>

#include "gate/base/streams.h"
#include "gate/guest/protocol.h"

namespace importgate::guest {

class StreamRelay {
 public:
  explicit StreamRelay(const Setup& setup);

  // Anew for each script or cell, since an earlier cell may have removed the socket.
  void listen_for_calls();

  // As those of Streams.
  bool receive(const wire::Frame& frame) { return streams_.receive(frame); }
  void prepare(Channel& gate, std::vector<pollfd>& entries);
  void relay(Channel& gate, std::span<const pollfd> entries);

  bool awaits_function() const { return streams_.awaits_answer(StreamKind::call); }

 private:
  void accept(const Fd& listener, StreamKind kind, Channel& gate);

  Fd calls_;
  // Empty without a grant.
  Fd proxy_;
  Streams streams_{Streams::Unwanted::discarded};
  std::uint64_t last_id_ = 0;
};

}  // namespace importgate::guest
