#include "gate/guest/stream_relay.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <string_view>

namespace importgate::guest {
namespace {

Fd listen_at(const void* address, socklen_t size, int family) {
  Fd listener(checked(socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket"));
  checked(bind(listener.get(), static_cast<const sockaddr*>(address), size),
          "bind a socket for the script");
  checked(listen(listener.get(), SOMAXCONN), "listen");
  return listener;
}

Fd listen_as_proxy() {
  const sockaddr_in address{AF_INET, htons(kProxyPort), {htonl(INADDR_LOOPBACK)}};
  return listen_at(&address, sizeof address, AF_INET);
}

}  // namespace

StreamRelay::StreamRelay(const Setup& setup) : proxy_(setup.has_proxy ? listen_as_proxy() : Fd()) {}

void StreamRelay::listen_for_calls() {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string_view(kFunctionSocket).copy(address.sun_path, sizeof address.sun_path - 1);
  unlink(kFunctionSocket);
  calls_ = listen_at(&address, sizeof address, AF_UNIX);
}

void StreamRelay::prepare(Channel& gate, std::vector<pollfd>& entries) {
  streams_.prepare(gate, entries);
  // Past its bound, a socket waits in the listener's backlog.
  const bool takes_call = streams_.count(StreamKind::call) < kMaxCallsAtOnce;
  const bool takes_connection = streams_.count(StreamKind::connection) < kMaxProxyStreams;
  entries.push_back({takes_call && !gate.has_backlog() ? calls_.get() : -1, POLLIN, 0});
  entries.push_back({takes_connection && !gate.has_backlog() ? proxy_.get() : -1, POLLIN, 0});
}

void StreamRelay::relay(Channel& gate, std::span<const pollfd> entries) {
  streams_.relay(gate, entries);
  const auto listeners = entries.last(2);
  if (listeners[0].revents != 0) accept(calls_, StreamKind::call, gate);
  if (listeners[1].revents != 0) accept(proxy_, StreamKind::connection, gate);
}

void StreamRelay::accept(const Fd& listener, StreamKind kind, Channel& gate) {
  Fd socket(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!socket) return;
  if (const int yes = 1; kind == StreamKind::connection) {
    setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  }
  streams_.open({++last_id_, kind}, std::move(socket), gate);
}

}  // namespace importgate::guest
