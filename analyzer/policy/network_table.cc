// The [network] table of a policy file.
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "analyzer/policy/policy_file.h"
#include "analyzer/policy/spelling.h"

namespace importgate {
namespace {

constexpr auto kNetworkKeys = std::to_array<std::string_view>({"allow", "private", "routes"});
constexpr auto kRouteKeys = std::to_array<std::string_view>({"url", "methods", "headers"});
// Not TRACE, whose answer repeats the request, secret and all.
constexpr auto kMethods =
    std::to_array<std::string_view>({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"});
// Every connection is matched against each, and a request's lists against the operator's.
constexpr std::size_t kMostNetworkEntries = 4096;

[[noreturn]] void reject(const Place& place, const std::string& cause) {
  fail_at(place.file, place.line, cause);
}

HostGrant read_host(std::string_view text, const Place& place) {
  const bool is_wildcard = text.starts_with("*.");
  const auto endpoint = Endpoint::parse(text.substr(is_wildcard ? 2 : 0), kHttpsPort);
  if (text.find('@') != std::string_view::npos) {
    // Not quoted, as it may hold a password.
    reject(place, "a host in `allow` has no user or password: a secret belongs in a route");
  }
  if (!endpoint || (is_wildcard && endpoint->address())) {
    const bool is_ascii =
        std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~'; });
    reject(place,
           fmt::format("{} in `allow` is not a host: write a name, `*.` and a name, or an address, "
                       "with `:PORT` unless that is 443{}",
                       backticked(text),
                       text.find('/') != std::string_view::npos ? ", and with no scheme or path"
                       : is_ascii                               ? ""
                                                                : ", and in ASCII (xn--)"));
  }
  if (route_name_of("." + endpoint->host)) {
    reject(place, backticked(text) + " in `allow` is a route's name: write [network.routes.NAME]");
  }
  return {*endpoint, is_wildcard, place};
}

// A message never quotes the URL, which may hold a password.
NetworkRoute read_url(const std::string& url, const Place& place) {
  // In UTF-8, `(?i)` would let U+017F pass for `s`, and U+212A for `k`.
  static const RE2 kUrl(R"((?i)(https?)://([^/?#@]*)((?:/(?:[\w.~!$&'()*+,=:@-]|%[0-9a-f]{2})*)*))",
                        RE2::Latin1);
  static const RE2 kDotSegment(R"((?i)/(?:\.|%2e){1,2}(?:/|$))");
  std::string scheme;
  std::string authority;
  NetworkRoute route{.place = place};
  if (!RE2::FullMatch(url, kUrl, &scheme, &authority, &route.path) ||
      RE2::PartialMatch(route.path, kDotSegment)) {
    reject(place,
           "a route's `url` must be https://HOST/PATH, with no user, query, fragment or `..`; a "
           "secret belongs in `headers`");
  }
  route.is_tls = folded(scheme) == "https";
  if (route.path.empty()) route.path = "/";
  const auto origin = Endpoint::parse(authority, route.is_tls ? kHttpsPort : kHttpPort);
  if (!origin || route_name_of(origin->host)) {
    reject(place, "a route's `url` has no host that can be reached");
  }
  if (!route.is_tls && !origin->is_loopback()) {
    reject(place,
           fmt::format("a route to {} needs https://: plain HTTP would show its secret to the "
                       "network, so it may lead only to loopback",
                       backticked(authority)));
  }
  route.origin = *origin;
  return route;
}

// A message never quotes the value, which may be a secret.
RouteHeader read_header(const Value& header, const Place& place) {
  static const RE2 kName(R"([\w!#$%&'*+.^`|~-]+)");
  static const RE2 kSetByTheGate(
      "(?i)host|connection|content-length|transfer-encoding|te|trailer|upgrade|expect|proxy-.*");
  static const RE2 kValue(R"((?:[ -#%-~]|\$\{[A-Za-z_]\w*\})*)");
  static const RE2 kCredential("(?i)authorization|cookie|.*(?:key|token|secret|password)");
  const std::string subject = "the header " + backticked(header.key);
  if (!RE2::FullMatch(header.key, kName)) reject(place, subject + " has no valid name");
  if (RE2::FullMatch(header.key, kSetByTheGate)) reject(place, subject + " is the gate's to set");
  if (!RE2::FullMatch(header.text, kValue)) {
    reject(place, subject + " must be one line of ASCII, in which each `$` begins `${VARIABLE}`");
  }
  if (RE2::FullMatch(header.key, kCredential) && header.text.find('$') == std::string::npos) {
    reject(place, subject +
                      " must take its secret from the gate's environment, as `${VARIABLE}`: a "
                      "policy is shown to its callers");
  }
  return {header.key, header.text, place};
}

}  // namespace

void PolicyFile::apply_network(const Value& table, Settings& settings) const {
  expect(table, Value::Type::table, "`network`");
  expect_keys(table, kNetworkKeys);
  if (!settings.network) settings.network = NetworkGrants();
  NetworkGrants& grants = *settings.network;
  if (const Value* hosts = member(table, "allow")) {
    for (const Value& item : strings(*hosts))
      grants.hosts.push_back(read_host(item.text, {name_, item.line}));
  }
  if (const Value* ranges = member(table, "private")) {
    for (const Value& item : strings(*ranges)) {
      const auto range = AddressRange::parse(item.text);
      if (!range) {
        fail_at(name_, item.line,
                backticked(item.text) +
                    " in `private` is not an address, or a range from its first address, such as "
                    "10.0.0.0/8");
      }
      grants.private_ranges.push_back({*range, {name_, item.line}});
    }
  }
  if (const Value* routes = member(table, "routes")) {
    expect(*routes, Value::Type::table, "`routes` (in TOML, [network.routes.NAME])");
    for (const Value& item : routes->items) grants.routes.insert_or_assign(item.key, route(item));
  }
  if (grants.hosts.size() + grants.private_ranges.size() + grants.routes.size() >
      kMostNetworkEntries) {
    fail_at(name_, table.line,
            fmt::format("`network` holds more than {} entries", kMostNetworkEntries));
  }
}

NetworkRoute PolicyFile::route(const Value& table) const {
  static const RE2 kLabel("[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?");
  const std::string subject = "the route " + backticked(table.key);
  expect(table, Value::Type::table, subject);
  if (!RE2::FullMatch(table.key, kLabel)) {
    fail_at(name_, table.line,
            subject + " is part of a host's name: use lower-case letters, digits and `-`");
  }
  expect_keys(table, kRouteKeys);
  const Value* url = member(table, "url");
  if (url == nullptr) fail_at(name_, table.line, subject + " needs a `url`");
  expect(*url, Value::Type::string, "`url`");
  NetworkRoute found = read_url(url->text, {name_, url->line});

  if (const Value* methods = member(table, "methods")) {
    for (const Value& item : strings(*methods))
      found.methods.emplace(kMethods.at(choice(item, "methods", kMethods)));
    if (found.methods.empty()) fail_at(name_, methods->line, "`methods` is empty");
  } else {
    for (const std::string_view method : kMethods) found.methods.emplace(method);
  }
  if (const Value* headers = member(table, "headers")) {
    expect(*headers, Value::Type::table, "`headers`");
    std::map<std::string, RouteHeader> by_name;
    for (const Value& header : headers->items) {
      expect(header, Value::Type::string, "the header " + backticked(header.key));
      RouteHeader read = read_header(header, {name_, header.line});
      if (!by_name.try_emplace(read.key(), read).second)
        reject(read.place, "the header " + backticked(header.key) + " is given twice");
    }
    for (auto& [key, header] : by_name) found.headers.push_back(std::move(header));
  }
  return found;
}

}  // namespace importgate
