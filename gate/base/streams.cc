#include "gate/base/streams.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace importgate {
namespace {

constexpr std::size_t kPieceBytes = Streams::kWindowBytes / 4;

}  // namespace

void Streams::add(const StreamOpen& opened, Fd socket, std::shared_ptr<void> place) {
  if (!streams_.try_emplace(opened.id, Stream{opened.kind, std::move(socket), std::move(place)})
           .second) {
    throw wire::Malformed("a stream was opened twice");
  }
}

void Streams::open(const StreamOpen& opened, Fd socket, Channel& channel) {
  add(opened, std::move(socket));
  channel.queue(opened);
  read(opened.id, streams_.at(opened.id), channel);
  channel.send_backlog();
}

void Streams::refuse(const StreamOpen& opened, std::string answer, Channel& channel) {
  add(opened, {});
  Stream& stream = streams_.at(opened.id);
  stream.can_write = false;
  stream.has_sent_end = true;
  channel.post(StreamData{opened.id, std::move(answer), true});
}

std::size_t Streams::count(StreamKind kind) const {
  return std::ranges::count_if(streams_,
                               [&](const auto& entry) { return entry.second.kind == kind; });
}

bool Streams::awaits_answer(StreamKind kind) const {
  bool awaits = false;
  for (const auto& [id, stream] : streams_) {
    if (stream.kind != kind || stream.has_received) continue;
    if (!stream.has_sent_end) return false;
    awaits = true;
  }
  return awaits;
}

void Streams::Stream::close() {
  socket.close();
  place.reset();
  can_write = false;
  pending.clear();
}

void Streams::Stream::write_pending() {
  if (can_write && !pending.empty()) {
    const ssize_t sent =
        send(socket.get(), pending.data(), pending.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (would_block(sent)) return;
    can_write = sent >= 0;
    if (can_write) pending.erase(0, sent);
  }
  if (!can_write) pending.clear();
  if (can_write && pending.empty() && has_received_end) shutdown(socket.get(), SHUT_WR);
}

bool Streams::receive(const wire::Frame& frame) {
  if (frame.is<StreamCredit>()) {
    const auto credit = frame.as<StreamCredit>();
    // It may have crossed the stream's end.
    const auto found = streams_.find(credit.id);
    if (found == streams_.end()) return true;
    Stream& stream = found->second;
    if (credit.bytes > kWindowBytes - stream.credit) throw wire::Malformed("credit was not owed");
    stream.credit += credit.bytes;
    stream.is_unwanted |= credit.is_unwanted;
    if (credit.is_unwanted && unwanted_ == Unwanted::refused)
      shutdown(stream.socket.get(), SHUT_RD);
    return true;
  }
  if (!frame.is<StreamData>()) return false;
  auto data = frame.as<StreamData>();
  const auto found = streams_.find(data.id);
  if (found == streams_.end() || found->second.has_received_end) {
    throw wire::Malformed("data came for no stream");
  }
  Stream& stream = found->second;
  stream.uncredited += data.bytes.size();
  if (stream.uncredited > kWindowBytes) throw wire::Malformed("a stream passed its window");
  stream.pending = stream.pending.empty() ? std::move(data.bytes) : stream.pending + data.bytes;
  stream.has_received = true;
  stream.has_received_end = data.is_end;
  stream.write_pending();
  return true;
}

void Streams::prepare(Channel& channel, std::vector<pollfd>& entries) {
  std::erase_if(streams_, [](const auto& entry) {
    const Stream& stream = entry.second;
    return stream.has_sent_end && stream.has_received_end && stream.pending.empty();
  });
  for (auto& [id, stream] : streams_) {
    if (stream.has_received_end) continue;
    if (!stream.can_write) {
      if (!std::exchange(stream.has_said_unwanted, true)) channel.post(StreamCredit{id, 0, true});
    } else if (const std::size_t owed = stream.uncredited - stream.pending.size();
               owed >= kPieceBytes && !channel.has_backlog()) {
      stream.uncredited -= owed;
      channel.post(StreamCredit{id, owed});
    }
  }
  for (const auto& [id, stream] : streams_) {
    const bool can_read =
        !stream.has_sent_end && (stream.credit > 0 || stream.is_unwanted) && !channel.has_backlog();
    const auto events =
        static_cast<short>((can_read ? POLLIN : 0) | (stream.pending.empty() ? 0 : POLLOUT));
    // The other end may keep its socket open for as long as it likes, but not our descriptor.
    const bool awaits_hang_up = unwanted_ == Unwanted::refused && stream.has_sent_end;
    entries.push_back({events != 0 || awaits_hang_up ? stream.socket.get() : -1, events, 0});
  }
}

void Streams::relay(Channel& channel, std::span<const pollfd> entries) {
  auto entry = entries.begin();
  for (auto& [id, stream] : streams_) {
    const pollfd& polled = *entry++;
    if (polled.revents == 0) continue;
    if (stream.has_sent_end && (polled.revents & (POLLHUP | POLLERR)) != 0) stream.close();
    if ((polled.events & POLLOUT) != 0) stream.write_pending();
    if ((polled.events & POLLIN) != 0) read(id, stream, channel);
  }
  channel.send_backlog();
}

void Streams::read(std::uint64_t id, Stream& stream, Channel& channel) {
  read_buffer_.resize(kPieceBytes);
  const std::size_t most = stream.is_unwanted ? kPieceBytes : std::min(kPieceBytes, stream.credit);
  const ssize_t count = recv(stream.socket.get(), read_buffer_.data(), most, MSG_DONTWAIT);
  if (would_block(count) || (count > 0 && stream.is_unwanted)) return;
  const std::size_t size = std::max<ssize_t>(count, 0);
  stream.credit -= size;
  // A call's end follows its text at once, and a frame of its own would wake the other end again.
  char next = 0;
  stream.has_sent_end =
      size == 0 || (stream.kind == StreamKind::call &&
                    recv(stream.socket.get(), &next, 1, MSG_DONTWAIT | MSG_PEEK) == 0);
  channel.queue(StreamData{id, read_buffer_.substr(0, size), stream.has_sent_end});
}

}  // namespace importgate
