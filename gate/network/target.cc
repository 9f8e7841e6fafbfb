#include "gate/network/target.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <boost/url/parse.hpp>
#include <boost/url/scheme.hpp>
#include <boost/url/url.hpp>

#include "analyzer/policy/spelling.h"

namespace importgate {
namespace {

namespace urls = boost::urls;

struct SplitUrl {
  Endpoint endpoint;
  bool is_tls = false;
  // With the query. Starts with '/'.
  std::string path;
};

// Boost.URL is not given the host, since release 1.81 reads `1.2.3.4.example.org` as 1.2.3.4. Nor
// is it given the query, in which clients send brackets and the like unencoded.
std::optional<SplitUrl> split_url(std::string_view url) {
  const std::size_t slashes = url.find("://");
  if (slashes == std::string_view::npos) return std::nullopt;
  const urls::scheme scheme = urls::string_to_scheme(url.substr(0, slashes));
  const bool is_tls = scheme == urls::scheme::https;
  url.remove_prefix(slashes + 3);
  const std::size_t end = std::min(url.find_first_of("/?"), url.size());
  const auto endpoint = Endpoint::parse(url.substr(0, end), is_tls ? kHttpsPort : kHttpPort);
  if (!endpoint || (!is_tls && scheme != urls::scheme::http)) return std::nullopt;
  url.remove_prefix(end);
  return SplitUrl{*endpoint, is_tls, (url.starts_with('/') ? "" : "/") + std::string(url)};
}

// Nothing unless both are paths.
std::optional<std::string> resolve_path(const std::string& base, const std::string& reference) {
  const std::string base_url = "http://origin" + base;
  const auto from = urls::parse_uri(base_url);
  const auto to = urls::parse_relative_ref(reference);
  urls::url resolved;
  if (!from || !to || to->has_authority() || !urls::resolve(*from, *to, resolved))
    return std::nullopt;
  return std::string(resolved.encoded_path());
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

std::string percent_decoded(const std::string& text) {
  static const RE2 kEscape("(?s)(.*?)%([[:xdigit:]]{2})", RE2::Latin1);
  std::string decoded;
  re2::StringPiece rest(text);
  int byte = 0;
  for (std::string before; RE2::Consume(&rest, kEscape, &before, RE2::Hex(&byte));)
    decoded += before + static_cast<char>(byte);
  return decoded.append(rest.data(), rest.size());
}

// Servers differ in how often they decode, and in what they take for a separator or a dot. So a
// path that any of them could read as leaving its folder is refused, and not repaired.
bool may_leave_route(std::string path) {
  constexpr int kMostDecodings = 4;
  static const RE2 kSuspect(
      R"([\\\x00\xc0\xc1]|\xe0\x80|%2[fF]|%[uU][[:xdigit:]]{4}|/\.\.?(?:$|[/;?#\s]))", RE2::Latin1);
  for (int round = 0; round < kMostDecodings; ++round) {
    if (RE2::PartialMatch(path, kSuspect)) return true;
    std::string decoded = percent_decoded(path);
    if (decoded == path) return false;
    path = std::move(decoded);
  }
  return true;
}

std::string path_on_route(const Target& target, std::string_view method, std::string_view path) {
  const NetworkRoute& route = *target.route;
  if (!route.methods.contains(std::string(method))) {
    throw Denial(kNotGrantedStatus, target.named.host + " does not take this method", target.named);
  }
  const std::string_view bare = path.substr(0, path.find('?'));
  if (may_leave_route(std::string(bare))) {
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
  const auto asked =
      tunnel && url.starts_with('/') ? SplitUrl{*tunnel, false, std::string(url)} : split_url(url);
  if (!asked) deny_malformed();
  Target target = judge_endpoint(asked->endpoint, grants);
  // Its answer repeats the request, with any secret of a route or of the upstream proxy.
  if (const std::string name = folded(method); name == "trace" || name == "track")
    throw Denial(kNotGrantedStatus, "the proxy passes on no TRACE", target.named);
  if (target.route == nullptr) target.is_tls = asked->is_tls;
  target.path = target.route != nullptr ? path_on_route(target, method, asked->path) : asked->path;
  return target;
}

std::string location_for_script(const Target& target, const std::string& location) {
  const NetworkRoute& route = *target.route;
  const std::size_t query = std::min(location.find_first_of("?#"), location.size());
  const std::string scheme = route.is_tls ? "https:" : "http:";
  std::string reference = (location.starts_with("//") ? scheme : "") + location.substr(0, query);
  if (const auto absolute = split_url(reference)) {
    const bool is_at_origin =
        absolute->endpoint == route.origin && absolute->is_tls == route.is_tls;
    if (!is_at_origin) return reference + location.substr(query);
    reference = absolute->path;
  }
  const auto path = resolve_path(target.path.substr(0, target.path.find('?')), reference);
  if (!path) return location;
  if (!route.holds(*path)) {
    return fmt::format("{}//{}{}{}", scheme,
                       route.origin.text(route.is_tls ? kHttpsPort : kHttpPort), *path,
                       location.substr(query));
  }
  const std::string_view rest = std::string_view(*path).substr(route.path.size());
  return fmt::format("http://{}{}{}{}", target.named.host, rest.starts_with('/') ? "" : "/", rest,
                     location.substr(query));
}

std::string links_for_script(const Target& target, const std::string& links) {
  static const RE2 kLink("([^<]*<)([^>]*)", RE2::Latin1);
  std::string rewritten;
  re2::StringPiece rest(links);
  for (std::string before, url; RE2::Consume(&rest, kLink, &before, &url);)
    rewritten += before + location_for_script(target, url);
  return rewritten.append(rest.data(), rest.size());
}

}  // namespace importgate
