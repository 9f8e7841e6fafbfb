// Opens the gate's connections for scripts.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "analyzer/network/grants.h"
#include "gate/network/socket.h"
#include "gate/network/target.h"
#include "gate/network/upstream.h"

namespace importgate {

struct OriginConnection {
  Socket socket;
  // Set if the socket leads to the operator's proxy, which takes each request with its whole URL.
  const UpstreamProxy* through = nullptr;
};

// One attempt, which `script` can stop. Throws as a Socket does.
Socket connect_to(const IpAddress& address, std::uint16_t port, const Socket& script,
                  Clock::time_point deadline);

// Throws a Denial, or Interrupted.
using Dial = std::function<OriginConnection(const Target& target, const Socket& script)>;

// Safe to share between threads.
class Dialer {
 public:
  // Throws as UpstreamProxies::from_environment does.
  Dialer() : upstream_(UpstreamProxies::from_environment()) {}

  // As a Dial. A name is resolved once, and each address is checked just before it goes to connect.
  OriginConnection dial(const Target& target, const NetworkGrants& grants, const Socket& script);

 private:
  OriginConnection reach(const Target& target, const NetworkGrants& grants, const Socket& script);

  const UpstreamProxies upstream_;
  const std::shared_ptr<void> look_ups_ = std::make_shared<char>();
  // Loading the authorities takes a while, and tunnels need none.
  std::once_flag has_context_;
  std::shared_ptr<SSL_CTX> context_;
};

}  // namespace importgate
