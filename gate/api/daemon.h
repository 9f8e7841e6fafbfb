// The daemon's life: listen, probe, serve, drain.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "gate/api/options.h"
#include "gate/http/connection.h"
#include "gate/http/tls.h"

namespace importgate::server {

struct DaemonOptions {
  ApiOptions api;
  std::vector<std::string> addresses;
  // For the TCP listeners.
  std::optional<TlsFiles> tls;
  ClientTimeouts timeouts;
  // How long the daemon goes on as usual after SIGTERM, for load balancers to take notice.
  std::chrono::milliseconds drain_delay{0};
  // How long runs may go on after SIGTERM.
  std::chrono::milliseconds drain_time = std::chrono::seconds(30);
  // The parent, if the daemon is to serve only its parent and to end when the parent does.
  std::optional<pid_t> private_to;
  // For the log: the defaults that were fitted to the container's limits.
  std::optional<std::string> sizing;
};

// Returns once a signal has stopped the daemon. Must be called before any thread is started. Throws
// if the daemon cannot start.
void serve(const DaemonOptions& options);

}  // namespace importgate::server
