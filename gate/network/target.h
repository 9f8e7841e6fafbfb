// Where a request to the proxy is to go, if the grants let it. Nothing here touches the network.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/network/grants.h"
#include "gate/network/denial.h"

namespace importgate {

struct Target {
  // As the script named it, and the record lists it.
  Endpoint named;
  // Null for a host of `allow`.
  const NetworkRoute* route = nullptr;
  // What is dialled: the very value that was matched, or the route's origin.
  Endpoint origin;
  bool is_tls = false;
  // At the origin, with the query. Empty for a tunnel.
  std::string path;

  // For messages.
  std::string title() const {
    return route != nullptr ? "the route to " + route->url() : named.text();
  }
};

// Each throws a Denial.
Target judge_tunnel(std::string_view authority, const NetworkGrants& grants);
// A request that came within a tunnel may name only a path.
Target judge_request(std::string_view method, std::string_view url,
                     const std::optional<Endpoint>& tunnel, const NetworkGrants& grants);

// A redirect from a route, as the script must see it: through the route again if it stays within
// the route, and otherwise as a URL that is judged like any other.
std::string location_for_script(const Target& target, const std::string& location);
// The same for each URL of a Link header, by which APIs name the next page.
std::string links_for_script(const Target& target, const std::string& links);

}  // namespace importgate
