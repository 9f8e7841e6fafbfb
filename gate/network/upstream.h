// The operator's own proxies, from the usual variables of the gate's environment.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/network/endpoint.h"

namespace importgate {

struct UpstreamProxy {
  Endpoint endpoint;
  // A whole header line, or empty.
  std::string authorization;
};

class UpstreamProxies {
 public:
  // Throws std::runtime_error for a variable that cannot be used. The message names the variable,
  // and not its value.
  static UpstreamProxies from_environment();

  // Null if the origin is dialled directly, as loopback always is.
  const UpstreamProxy* proxy_for(const Endpoint& origin, bool is_tls) const;
  // A line for each proxy and for the exceptions, with no password.
  std::vector<std::string> describe() const;

 private:
  std::optional<UpstreamProxy> for_http_;
  std::optional<UpstreamProxy> for_tls_;
  std::vector<std::string> exceptions_;
};

}  // namespace importgate
