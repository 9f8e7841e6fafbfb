#include "gate/network/target.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>

namespace importgate {
namespace {

namespace urls = boost::urls;

struct UrlOrigin {
  Endpoint endpoint;
  bool is_tls = false;
};

std::optional<UrlOrigin> origin_of(const urls::url_view& url) {
  const bool is_tls = url.scheme_id() == urls::scheme::https;
  if (!is_tls && url.scheme_id() != urls::scheme::http) return std::nullopt;
  const auto endpoint =
      Endpoint::parse(std::string(url.encoded_host_and_port()), is_tls ? kHttpsPort : kHttpPort);
  return endpoint ? std::optional(UrlOrigin{*endpoint, is_tls}) : std::nullopt;
}

[[noreturn]] void deny_malformed() {
  throw Denial(kMalformedStatus,
               "the request names no valid host: use an http:// or https:// URL with a DNS name in "
               "ASCII, or an address in its usual form");
}

Target judge_endpoint(const Endpoint& named, const NetworkGrants& grants) {
  if (const NetworkRoute* route = grants.route_for(named))
    return {named, route, route->origin, route->is_tls};
  if (grants.grant_for(named) == nullptr)
    throw Denial(kNotGrantedStatus, named.text() + " is not granted", named);
  return {named, nullptr, named};
}

// Servers differ in what they decode, how often, and what they take for a separator. So a path that
// any of them could read as leaving its folder is refused, and not repaired.
bool may_leave_route(std::string_view path) {
  static const RE2 kSuspect(
      R"((?i)\\|%(?:25)*(?:2f|5c|00)|%c[01]|%u|%25%|%(?:[^0-9a-f]|.[^0-9a-f])|)"
      R"(/(?:\.|%(?:25)*2e){1,2}(?:$|[/;]|%(?:25)*(?:3b|3f|23|20|09|0a|0d)))",
      RE2::Latin1);
  return RE2::PartialMatch(re2::StringPiece(path.data(), path.size()), kSuspect);
}

std::string path_on_route(const Target& target, std::string_view method, std::string_view path) {
  const NetworkRoute& route = *target.route;
  if (!route.methods.contains(std::string(method))) {
    throw Denial(kNotGrantedStatus, target.named.host + " does not take this method", target.named);
  }
  const std::string_view bare = path.substr(0, path.find('?'));
  if (may_leave_route(bare)) {
    throw Denial(kNotGrantedStatus,
                 "a path on a route may hold no `.` or `..` segment, and no encoded slash",
                 target.named);
  }
  return route.path + std::string(path.substr(route.path.ends_with('/') || bare == "/" ? 1 : 0));
}

}  // namespace

Target judge_tunnel(std::string_view authority, const NetworkGrants& grants) {
  const auto named = Endpoint::parse(authority, 0);
  if (!named) deny_malformed();
  return judge_endpoint(*named, grants);
}

Target judge_request(std::string_view method, std::string_view url,
                     const std::optional<Endpoint>& tunnel, const NetworkGrants& grants) {
  url = url.substr(0, url.find('#'));
  std::optional<UrlOrigin> origin;
  std::string path;
  if (tunnel && url.starts_with('/')) {
    origin = {*tunnel};
    path = url;
  } else if (const std::size_t slashes = url.find("://"); slashes != std::string_view::npos) {
    // Only the origin is parsed. Clients send brackets and the like in a query, unencoded.
    const std::size_t end = std::min(url.find_first_of("/?", slashes + 3), url.size());
    const auto parsed = urls::parse_uri({url.data(), end});
    if (parsed && !parsed->has_userinfo()) origin = origin_of(*parsed);
    path = (url.substr(end).starts_with('/') ? "" : "/") + std::string(url.substr(end));
  }
  if (!origin) deny_malformed();
  Target target = judge_endpoint(origin->endpoint, grants);
  if (target.route == nullptr) target.is_tls = origin->is_tls;
  target.path = target.route != nullptr ? path_on_route(target, method, path) : path;
  return target;
}

std::string location_for_script(const Target& target, const std::string& location) {
  const NetworkRoute& route = *target.route;
  const std::string asked = route.url().substr(0, route.url().size() - route.path.size()) +
                            target.path.substr(0, target.path.find('?'));
  // The query is kept as it is, for the same reason as in a request.
  const std::size_t query = std::min(location.find_first_of("?#"), location.size());
  const auto base = urls::parse_uri(asked);
  const auto reference = urls::parse_uri_reference({location.data(), query});
  urls::url resolved;
  if (!base || !reference || !urls::resolve(*base, *reference, resolved)) return location;
  const auto origin = origin_of(resolved);
  const std::string path(resolved.encoded_path());
  if (!origin || origin->endpoint != route.origin || origin->is_tls != route.is_tls ||
      !route.holds(path)) {
    return std::string(resolved.buffer()) + location.substr(query);
  }
  const std::string_view rest = std::string_view(path).substr(route.path.size());
  return fmt::format("http://{}{}{}{}", target.named.host, rest.starts_with('/') ? "" : "/", rest,
                     location.substr(query));
}

}  // namespace importgate
