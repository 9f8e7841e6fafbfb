// Serves one sandbox's connections to the hosts and routes that it is granted.
#pragma once

#include <memory>

#include "gate/network/host_network.h"
#include "gate/network/ledger.h"
#include "gate/sandbox/stream_service.h"
#include "gate/services/stream_threads.h"

namespace importgate {

class Proxy : public StreamService {
 public:
  // These take no shared place, so that other sandboxes cannot shut this one out.
  static constexpr std::size_t kOwnConnections = 8;

  // `host` outlives this.
  Proxy(NetworkGrants grants, const GrantLimits& limits, HostNetwork& host)
      : grants_(std::move(grants)),
        most_connections_(limits.connections),
        host_(host),
        dialer_(host.dialer()),
        ledger_(limits) {}

  Opening open() override;
  // As Ledger::take.
  NetworkLog take_log() { return ledger_.take(); }
  // Returns once every connection has been closed.
  void stop() { threads_.stop(); }

 private:
  std::string refuse(const std::string& cause);

  const NetworkGrants grants_;
  const std::uint64_t most_connections_;
  HostNetwork& host_;
  Dialer& dialer_;
  Ledger ledger_;
  // Each open connection holds a copy.
  const std::shared_ptr<void> open_ = std::make_shared<char>();
  // Last, since its threads use the rest.
  StreamThreads threads_;
};

}  // namespace importgate
