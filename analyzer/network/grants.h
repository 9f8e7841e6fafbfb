// What a policy's [network] table lets a script reach.
#pragma once

#include <boost/json/fwd.hpp>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/network/endpoint.h"
#include "analyzer/policy/entry.h"

namespace importgate {

// A script calls the route NAME at http://NAME.gate.internal/.
inline constexpr std::string_view kRouteDomain = ".gate.internal";

// The route's name, if the host is in the routes' domain.
std::optional<std::string_view> route_name_of(std::string_view host);

struct HostGrant {
  Endpoint endpoint;
  // Written `*.HOST`: every name below the host, and not the host itself.
  bool is_wildcard = false;
  Place place;

  bool covers(const Endpoint& wanted) const;
  // Whether it covers all that the other does.
  bool includes(const HostGrant& other) const;
  std::string text() const;
};

struct PrivateRange {
  AddressRange range;
  Place place;

  bool includes(const PrivateRange& other) const;
  std::string text() const { return range.text(); }
};

struct RouteHeader {
  std::string name;
  // As written, with `${NAME}` for each of the gate's variables. So it holds no secret.
  std::string value;
  Place place;

  // The name in lower case, which is how HTTP compares it.
  std::string key() const;
  // With the secrets of this process's environment. Throws a PolicyError that names the line.
  std::string expanded() const;
};

struct NetworkRoute {
  bool is_tls = true;
  Endpoint origin;
  // Starts with '/'.
  std::string path;
  std::set<std::string> methods;
  std::vector<RouteHeader> headers;
  Place place;

  std::string url() const;
  // Whether a path at the origin is the route's path, or lies below it.
  bool holds(std::string_view origin_path) const;
};

struct NetworkGrants {
  std::vector<HostGrant> hosts;
  std::vector<PrivateRange> private_ranges;
  std::map<std::string, NetworkRoute, std::less<>> routes;

  bool is_empty() const { return hosts.empty() && routes.empty(); }
  // Null if no entry of `allow` covers it. No entry covers a route's name.
  const HostGrant* grant_for(const Endpoint& endpoint) const;
  // Null unless it is a route's name, on port 80.
  const NetworkRoute* route_for(const Endpoint& endpoint) const;
  // Whether an entry of `allow` may lead to this address.
  bool reaches(const IpAddress& address) const;
  // The hosts that mean the sandbox itself, and so need no proxy. One that is granted means the
  // gate's machine instead.
  std::vector<std::string> sandbox_hosts() const;
  // Throws a PolicyError that names the line, unless this process has every route's secrets.
  void require_secrets() const;

  // Each host as `allow` writes it, then each route as a script calls it, with its methods.
  std::vector<std::string> entries() const;
  // One line for a script or a model that wanted this endpoint, with what is granted instead.
  std::string advice_for(const Endpoint& refused) const;
  boost::json::object to_json() const;
};

// What both grant, with the secrets of `granted`. So a request can narrow, and never widen.
NetworkGrants narrowed(const NetworkGrants& granted, const NetworkGrants& wanted);

}  // namespace importgate
