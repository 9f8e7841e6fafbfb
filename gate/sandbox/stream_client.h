// The gate's end of a sandbox's streams. It trusts none of the supervisor's frames.
#pragma once

#include <poll.h>

#include <vector>

#include "gate/base/streams.h"
#include "gate/sandbox/stream_service.h"

namespace importgate {

// Bytes move only within these calls, so the streams of a paused session wait.
class StreamClient {
 public:
  // Moves bytes until a frame comes. False if either descriptor is readable first.
  bool await_frame(Channel& channel, int first_fd, int second_fd);
  // False for a frame that is not a stream's. Throws wire::Malformed.
  bool take(const wire::Frame& frame, const StreamServices& services, Channel& channel);

 private:
  Streams streams_{Streams::Unwanted::refused};
  std::vector<pollfd> entries_;
};

}  // namespace importgate
