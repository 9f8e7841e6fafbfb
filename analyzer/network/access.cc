#include "analyzer/network/access.h"

#include <algorithm>

#include "analyzer/policy/spelling.h"

namespace importgate {
namespace {

bool may_reach(const NetworkGrants& grants, const Endpoint& endpoint) {
  if (const auto address = endpoint.address()) return grants.reaches(*address);
  return !endpoint.is_loopback() || grants.reaches(IpAddress::parse("127.0.0.1").value()) ||
         grants.reaches(IpAddress::parse("::1").value());
}

}  // namespace

NetworkAccess access_to(const NetworkGrants& grants, const Endpoint& endpoint,
                        std::string_view method) {
  if (std::ranges::count(grants.sandbox_hosts(), endpoint.host) > 0) return NetworkAccess::sandbox;
  if (const NetworkRoute* route = grants.route_for(endpoint)) {
    return method.empty() || route->methods.contains(std::string(method))
               ? NetworkAccess::route
               : NetworkAccess::wrong_method;
  }
  if (const auto name = route_name_of(endpoint.host); name && !grants.routes.contains(*name))
    return NetworkAccess::no_route;
  if (grants.grant_for(endpoint) == nullptr) return NetworkAccess::no_grant;
  return may_reach(grants, endpoint) ? NetworkAccess::host : NetworkAccess::private_address;
}

std::string cause_of(NetworkAccess refusal, const Endpoint& endpoint, std::string_view method) {
  switch (refusal) {
    case NetworkAccess::no_route:
      return backticked(endpoint.host) + " is no route of the policy";
    case NetworkAccess::wrong_method:
      return backticked(endpoint.host) + " does not take " + backticked(method);
    case NetworkAccess::private_address:
      return backticked(endpoint.text()) +
             " is not public, and `private` does not list its address";
    default:
      return backticked(endpoint.text()) + " is not granted";
  }
}

}  // namespace importgate
