// Serves one sandbox's connections to the hosts and routes that it is granted.
#pragma once

#include "gate/network/host_network.h"
#include "gate/network/ledger.h"
#include "gate/sandbox/stream_service.h"
#include "gate/services/stream_threads.h"

namespace importgate {

class Proxy : public StreamService {
 public:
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
  // Last, since its threads use the rest.
  StreamThreads threads_;
};

}  // namespace importgate
