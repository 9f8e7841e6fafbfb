#include "gate/network/dialer.h"

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <future>
#include <system_error>
#include <thread>
#include <vector>

#include "gate/base/event.h"
#include "gate/network/authorities.h"
#include "gate/network/http_reader.h"

namespace importgate {
namespace {

constexpr std::chrono::seconds kConnectTime{20};
// While there are other addresses to try.
constexpr std::chrono::seconds kTimeForOneOfMany{3};

constexpr long kMostLookUps = 256;

using Addresses = std::vector<IpAddress>;

Addresses look_up(const std::string& name) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(name.c_str(), nullptr, &hints, &first); error != 0) {
    throw NetworkError(std::string("its name does not resolve: ") + gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  Addresses addresses;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    if (entry->ai_family == AF_INET) {
      const in_addr& address = reinterpret_cast<const sockaddr_in*>(entry->ai_addr)->sin_addr;
      addresses.push_back(IpAddress::from_ipv4(reinterpret_cast<const std::uint8_t*>(&address)));
    } else if (entry->ai_family == AF_INET6) {
      const in6_addr& address = reinterpret_cast<const sockaddr_in6*>(entry->ai_addr)->sin6_addr;
      std::memcpy(addresses.emplace_back().bytes.data(), &address, sizeof address);
    }
  }
  return addresses;
}

// A look-up cannot be cancelled, so it has a thread that the end of a run does not wait for. Each
// such thread holds a copy of `pending`.
Addresses resolve_name(const Endpoint& endpoint, const std::shared_ptr<void>& pending,
                       int stop_fd) {
  if (pending.use_count() > kMostLookUps)
    throw NetworkError("the resolver has too many names in hand");
  const auto done = std::make_shared<Event>();
  std::packaged_task<Addresses()> task([name = endpoint.host] { return look_up(name); });
  std::future<Addresses> addresses = task.get_future();
  std::thread([done, pending, work = std::move(task)]() mutable {
    work();
    done->set();
  }).detach();
  pollfd entry{done->fd(), POLLIN, 0};
  Socket waiter({}, stop_fd);
  waiter.set_deadline(Clock::now() + kConnectTime);
  waiter.await({&entry, 1});
  return addresses.get();
}

Socket connect_to_any(const Addresses& addresses, std::uint16_t port, const Socket& script) {
  const auto deadline = Clock::now() + kConnectTime;
  for (const IpAddress& address : addresses) {
    if (&address == &addresses.back()) return connect_to(address, port, script, deadline);
    try {
      return connect_to(address, port, script,
                        std::min(deadline, Clock::now() + kTimeForOneOfMany));
    } catch (const NetworkError&) {
      continue;
    }
  }
  throw NetworkError("its name has no address");
}

void open_tunnel(Socket& proxy, const UpstreamProxy& upstream, const Endpoint& origin) {
  proxy.write(fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", origin.text(),
                          upstream.authorization));
  const unsigned status = HttpReader(proxy).read_response(true).status;
  if (status / 100 != 2) throw NetworkError(fmt::format("it answered {}", status));
}

bool may_dial(const Target& target, const NetworkGrants& grants, const IpAddress& address) {
  // A route's URL is the operator's word, but its secret leaves this machine only under TLS.
  return target.route != nullptr ? target.is_tls || address.is_loopback() : grants.reaches(address);
}

[[noreturn]] void deny_address(const Target& target) {
  throw Denial(kNotGrantedStatus,
               target.named.text() +
                   " leads to an address that is not public, and that the policy's `private` does "
                   "not list",
               target.named);
}

}  // namespace

Socket connect_to(const IpAddress& address, std::uint16_t port, const Socket& script,
                  Clock::time_point deadline) {
  sockaddr_in v4{AF_INET, htons(port)};
  sockaddr_in6 v6{AF_INET6, htons(port)};
  std::memcpy(&v4.sin_addr, &address.bytes.at(address.bytes.size() - sizeof v4.sin_addr),
              sizeof v4.sin_addr);
  std::memcpy(&v6.sin6_addr, address.bytes.data(), sizeof v6.sin6_addr);
  const bool is_v4 = address.is_ipv4();
  Fd fd(socket(is_v4 ? AF_INET : AF_INET6, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const auto* name = is_v4 ? reinterpret_cast<sockaddr*>(&v4) : reinterpret_cast<sockaddr*>(&v6);
  int error = fd && connect(fd.get(), name, is_v4 ? sizeof v4 : sizeof v6) == 0 ? 0 : errno;
  Socket peer(std::move(fd), script.stop_fd());
  peer.serve_for(script);
  if (error == EINPROGRESS) {
    peer.set_deadline(deadline);
    peer.await(POLLOUT);
    socklen_t size = sizeof error;
    checked(getsockopt(peer.fd(), SOL_SOCKET, SO_ERROR, &error, &size), "getsockopt");
  }
  if (error == ECONNREFUSED) throw ConnectionRefused(std::generic_category().message(error));
  if (error != 0) throw NetworkError(std::generic_category().message(error));
  const int yes = 1;
  setsockopt(peer.fd(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  peer.set_deadline(Clock::now() + kConnectTime);
  return peer;
}

OriginConnection Dialer::reach(const Target& target, const NetworkGrants& grants,
                               const Socket& script) {
  const auto is_barred = [&](const IpAddress& address) {
    return !may_dial(target, grants, address);
  };
  const auto resolve = [&](const Endpoint& endpoint) {
    const auto literal = endpoint.address();
    return literal ? Addresses{*literal} : resolve_name(endpoint, look_ups_, script.stop_fd());
  };
  const bool needs_tunnel = target.is_tls || target.path.empty();
  const UpstreamProxy* upstream = upstream_.proxy_for(target.origin, needs_tunnel);
  if (upstream == nullptr) {
    Addresses addresses = resolve(target.origin);
    if (std::erase_if(addresses, is_barred) > 0 && addresses.empty()) deny_address(target);
    return {connect_to_any(addresses, target.origin.port, script)};
  }

  Addresses addresses;
  try {
    if (target.route == nullptr) addresses = resolve(target.origin);
  } catch (const NetworkError&) {
    // Behind a proxy, outside names often do not resolve. The proxy then decides.
    addresses.clear();
  }
  if (std::ranges::any_of(addresses, is_barred)) deny_address(target);
  try {
    Socket proxy = connect_to_any(resolve(upstream->endpoint), upstream->endpoint.port, script);
    if (needs_tunnel) open_tunnel(proxy, *upstream, target.origin);
    return {std::move(proxy), needs_tunnel ? nullptr : upstream};
  } catch (const NetworkError& error) {
    throw NetworkError(std::string("the gate's upstream proxy failed: ") + error.what());
  }
}

OriginConnection Dialer::dial(const Target& target, const NetworkGrants& grants,
                              const Socket& script) {
  const auto unreachable = [&](const std::exception& error) {
    return Denial(kUnreachableStatus,
                  fmt::format("{} cannot be reached: {}", target.title(), error.what()),
                  target.named);
  };
  try {
    OriginConnection origin = reach(target, grants, script);
    if (target.is_tls) {
      std::call_once(has_context_, [this] { context_ = make_client_context(); });
      origin.socket.start_tls(context_.get(), target.origin);
    }
    origin.socket.set_deadline();
    return origin;
  } catch (const NetworkError& error) {
    throw unreachable(error);
  } catch (const std::system_error& error) {
    throw unreachable(error);
  }
}

}  // namespace importgate
