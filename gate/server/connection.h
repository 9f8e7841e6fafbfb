// HTTP/1.1 on one connection.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>

#include "gate/server/http.h"
#include "gate/server/listener.h"
#include "gate/server/tls.h"

namespace importgate::server {

struct ClientTimeouts {
  // For a request's head, and for any pause in a body or an answer.
  std::chrono::milliseconds client = std::chrono::seconds(10);
  // Between requests.
  std::chrono::milliseconds idle = std::chrono::seconds(60);
};

struct ConnectionContext {
  const HttpHandler& handler;
  ClientTimeouts timeouts;
  TlsContext tls;
  // Readable once the daemon gives up on its runs.
  int abort_fd;
  const std::atomic<bool>& is_draining;
  // Told when a request has come whole, and when its answer has gone. At any other time the
  // connection can be dropped with nothing lost.
  std::function<void(bool is_busy)> set_busy;
};

// Answers requests until the connection ends.
void converse(const Accepted& client, const ConnectionContext& context);

}  // namespace importgate::server
