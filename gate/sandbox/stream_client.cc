#include "gate/sandbox/stream_client.h"

#include "gate/guest/protocol.h"

namespace importgate {

bool StreamClient::await_frame(Channel& channel, int first_fd, int second_fd) {
  while (true) {
    entries_ = {{first_fd, POLLIN, 0}, {second_fd, POLLIN, 0}};
    streams_.prepare(channel, entries_);
    const bool has_frame = channel.poll(entries_);
    streams_.relay(channel, std::span(entries_).subspan(2));
    if (entries_[0].revents != 0 || entries_[1].revents != 0) return false;
    if (has_frame) return true;
  }
}

bool StreamClient::take(const wire::Frame& frame, const StreamServices& services,
                        Channel& channel) {
  if (!frame.is<StreamOpen>()) return streams_.receive(frame);
  // A stream can end for the supervisor a moment before it does here.
  constexpr std::size_t kMostStreams = 2 * (guest::kMaxCallsAtOnce + guest::kMaxProxyStreams);
  // A supervisor that reads none of its answers must not have more of them made.
  constexpr std::size_t kMostBacklogBytes = kMostStreams * Streams::kWindowBytes / 8;
  const auto opened = frame.as<StreamOpen>();
  if (streams_.count() >= kMostStreams || channel.backlog_bytes() > kMostBacklogBytes) {
    throw wire::Malformed("there are too many streams");
  }
  StreamService* service = opened.kind == StreamKind::call ? services.calls : services.connections;
  auto opening = service != nullptr ? service->open() : StreamService::Opening(std::string());
  if (auto* served = std::get_if<StreamService::Served>(&opening)) {
    streams_.add(opened, std::move(served->socket), std::move(served->place));
  } else {
    streams_.refuse(opened, std::get<std::string>(std::move(opening)), channel);
  }
  return true;
}

}  // namespace importgate
