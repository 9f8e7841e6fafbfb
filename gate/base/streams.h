// Carries many sockets over one channel. The gate and the supervisor each hold one end.
#pragma once

#include <poll.h>

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "gate/base/channel.h"

namespace importgate {

// A call of a host function, or a connection to the proxy.
enum class StreamKind : std::uint8_t { call, connection };

// Only the supervisor opens streams, each with a higher id than the last.
struct StreamOpen {
  static constexpr std::uint32_t kType = 100;
  std::uint64_t id = 0;
  StreamKind kind = StreamKind::call;
  static auto fields(auto& m) { return std::tie(m.id, m.kind); }
};

struct StreamData {
  static constexpr std::uint32_t kType = 101;
  std::uint64_t id = 0;
  std::string bytes;
  bool is_end = false;
  static auto fields(auto& m) { return std::tie(m.id, m.bytes, m.is_end); }
};

struct StreamCredit {
  static constexpr std::uint32_t kType = 102;
  std::uint64_t id = 0;
  std::uint64_t bytes = 0;
  // The socket at this end has closed, so more data would be discarded.
  bool is_unwanted = false;
  static auto fields(auto& m) { return std::tie(m.id, m.bytes, m.is_unwanted); }
};

// Each stream has a window, so every frame can be taken at once, and a socket that nobody reads
// holds up no other message. No call blocks.
class Streams {
 public:
  static constexpr std::size_t kWindowBytes = 512 << 10;

  // What becomes of a socket's bytes once the other end wants no more.
  enum class Unwanted : std::uint8_t {
    // The writer gets EPIPE.
    refused,
    // The writer can finish, and then read the answer that says why.
    discarded,
  };

  explicit Streams(Unwanted unwanted) : unwanted_(unwanted) {}

  // For the supervisor: tells the gate of a new stream, and sends what its socket holds already.
  void open(const StreamOpen& opened, Fd socket, Channel& channel);
  // `place` is held for as long as the socket is.
  void add(const StreamOpen& opened, Fd socket, std::shared_ptr<void> place = nullptr);
  // For a stream that gets no socket, but only this short answer.
  void refuse(const StreamOpen& opened, std::string answer, Channel& channel);
  std::size_t count() const { return streams_.size(); }
  std::size_t count(StreamKind kind) const;
  // Whether such a stream has sent all that it had, and has received nothing yet. False while
  // another is still sending, as that one may be what holds the answer up.
  bool awaits_answer(StreamKind kind) const;

  // False for a frame of another type. Sends nothing. Throws wire::Malformed past a window.
  bool receive(const wire::Frame& frame);
  // Sends the credit that is owed, and appends an entry for each stream.
  void prepare(Channel& channel, std::vector<pollfd>& entries);
  // Takes those entries, before any other call that changes the streams.
  void relay(Channel& channel, std::span<const pollfd> entries);

 private:
  struct Stream {
    StreamKind kind = StreamKind::call;
    Fd socket;
    std::shared_ptr<void> place;

    std::size_t credit = kWindowBytes;
    bool has_sent_end = false;
    bool is_unwanted = false;

    // Received, and not yet written to the socket.
    std::string pending;
    // Received, and not yet credited.
    std::size_t uncredited = 0;
    bool has_received = false;
    bool has_received_end = false;
    bool can_write = true;
    bool has_said_unwanted = false;

    void write_pending();
    void close();
  };

  void read(std::uint64_t id, Stream& stream, Channel& channel);

  Unwanted unwanted_;
  std::map<std::uint64_t, Stream> streams_;
  std::string read_buffer_;
};

}  // namespace importgate
