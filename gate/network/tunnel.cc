#include "gate/network/tunnel.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <memory>

#include "gate/network/client_hello.h"

namespace importgate {
namespace {

constexpr std::size_t kMaxHelloBytes = 64 << 10;
constexpr std::size_t kTunnelBufferBytes = 128 << 10;

// One direction of a tunnel. It never blocks, so that neither direction holds up the other.
class Direction {
 public:
  Direction(Socket& from, Socket& to) : from_(from), to_(to) {}

  bool has_ended() const { return has_ended_; }
  pollfd entry() const {
    if (has_ended_) return {-1, 0, 0};
    return unsent_.empty() ? pollfd{from_.fd(), POLLIN, 0} : pollfd{to_.fd(), POLLOUT, 0};
  }

  void advance(const auto& count) {
    if (unsent_.empty()) {
      const ssize_t size = recv(from_.fd(), buffer_->data(), buffer_->size(), 0);
      if (would_block(size)) return;
      if (size <= 0) {
        has_ended_ = true;
        return to_.end_writing();
      }
      count(size);
      unsent_ = {buffer_->data(), static_cast<std::size_t>(size)};
    }
    const ssize_t sent = send(to_.fd(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
    if (sent >= 0) unsent_.remove_prefix(sent);
    has_ended_ = sent < 0 && !would_block(sent);
  }

 private:
  using Buffer = std::array<char, kTunnelBufferBytes>;

  Socket& from_;
  Socket& to_;
  std::unique_ptr<Buffer> buffer_ = std::make_unique_for_overwrite<Buffer>();
  std::string_view unsent_;
  bool has_ended_ = false;
};

}  // namespace

std::string read_hello_for(const Endpoint& endpoint, Socket& script, std::string first_bytes) {
  ClientHello hello;
  std::string bytes = std::move(first_bytes);
  ClientHello::State state = hello.add(bytes);
  for (std::array<char, 4096> piece{};
       state == ClientHello::State::partial && bytes.size() < kMaxHelloBytes;) {
    const std::string_view more(piece.data(), script.read(piece));
    if (more.empty()) break;
    bytes += more;
    state = hello.add(more);
  }
  // A client sends no name for an address.
  const auto& name = hello.server_name();
  const bool is_for_host =
      name ? canonical_host(*name) == endpoint.host : endpoint.address().has_value();
  if (state != ClientHello::State::whole || !is_for_host) {
    throw Denial(kNotGrantedStatus,
                 "TLS in a tunnel to " + endpoint.text() + " must name that host (SNI)", endpoint);
  }
  return bytes;
}

void carry_tunnel(const Endpoint& endpoint, Socket& script, Socket& origin, Ledger& ledger) {
  Direction outward(script, origin);
  Direction inward(origin, script);
  while (!outward.has_ended() || !inward.has_ended()) {
    std::array entries{outward.entry(), inward.entry()};
    // While the script has yet to take what came, as in a paused session, the origin is not silent.
    (entries[1].events == POLLOUT ? script : origin).await(entries);
    if (entries[0].revents != 0)
      outward.advance([&](std::uint64_t bytes) { ledger.count_sent(endpoint, bytes); });
    if (entries[1].revents != 0)
      inward.advance([&](std::uint64_t bytes) { ledger.count_received(endpoint, bytes); });
  }
}

}  // namespace importgate
