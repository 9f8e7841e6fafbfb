#include "analyzer/network/grants.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <boost/json/value.hpp>
#include <cstdlib>

#include "analyzer/policy/document.h"

namespace importgate {
namespace {

template <typename Items, typename Text>
std::set<std::string> sorted_texts(const Items& items, Text text) {
  std::set<std::string> texts;
  for (const auto& item : items) texts.insert(text(item));
  return texts;
}

boost::json::array array_of(const std::set<std::string>& texts) {
  boost::json::array array(texts.begin(), texts.end());
  return array;
}

// Of two hosts or two ranges that overlap, one always includes the other.
template <typename Entry>
std::vector<Entry> in_common(const std::vector<Entry>& first, const std::vector<Entry>& second) {
  std::vector<Entry> common;
  const auto keep_included = [&](const std::vector<Entry>& entries, const auto& others) {
    std::copy_if(entries.begin(), entries.end(), std::back_inserter(common), [&](const Entry& one) {
      return std::any_of(others.begin(), others.end(),
                         [&](const Entry& other) { return other.includes(one); });
    });
  };
  keep_included(first, second);
  keep_included(second, first);
  return common;
}

}  // namespace

std::optional<std::string_view> route_name_of(std::string_view host) {
  if (!host.ends_with(kRouteDomain)) return std::nullopt;
  return host.substr(0, host.size() - kRouteDomain.size());
}

bool HostGrant::covers(const Endpoint& wanted) const {
  if (!is_wildcard) return wanted == endpoint;
  const std::string_view host = wanted.host;
  return wanted.port == endpoint.port && host.ends_with(endpoint.host) &&
         host.substr(0, host.size() - endpoint.host.size()).ends_with('.');
}

bool HostGrant::includes(const HostGrant& other) const {
  if (!other.is_wildcard) return covers(other.endpoint);
  return is_wildcard && (endpoint == other.endpoint || covers(other.endpoint));
}

bool PrivateRange::includes(const PrivateRange& other) const {
  return range.prefix_bits <= other.range.prefix_bits && range.contains(other.range.first);
}

std::string HostGrant::text() const {
  return (is_wildcard ? "*." : "") + endpoint.text(kHttpsPort);
}

std::string RouteHeader::key() const {
  std::string lower = name;
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string RouteHeader::expanded() const {
  static const RE2 kVariable(R"((.*?)\$\{(\w+)\})");
  // A secret that was read from a file often ends in a line break.
  static const RE2 kSecret(R"(\s*([!-~](?:[ -~]*[!-~])?)\s*)");
  std::string text;
  re2::StringPiece rest(value);
  for (std::string before, variable; RE2::Consume(&rest, kVariable, &before, &variable);) {
    const char* found = std::getenv(variable.c_str());
    std::string secret;
    if (found == nullptr || !RE2::FullMatch(found, kSecret, &secret)) {
      fail_at(place.file, place.line,
              fmt::format("the header `{}` needs the variable {}, which {}", name, variable,
                          found == nullptr ? "the gate's environment does not set"
                                           : "is empty, or is not one line of ASCII"));
    }
    text += before + secret;
  }
  return text.append(rest.data(), rest.size());
}

std::string NetworkRoute::url() const {
  return is_tls ? "https://" + origin.text(kHttpsPort) + path
                : "http://" + origin.text(kHttpPort) + path;
}

bool NetworkRoute::holds(std::string_view origin_path) const {
  return origin_path == path || origin_path.starts_with(path.ends_with('/') ? path : path + '/');
}

const HostGrant* NetworkGrants::grant_for(const Endpoint& endpoint) const {
  const auto found = std::find_if(hosts.begin(), hosts.end(),
                                  [&](const HostGrant& grant) { return grant.covers(endpoint); });
  return found == hosts.end() || route_name_of(endpoint.host) ? nullptr : &*found;
}

const NetworkRoute* NetworkGrants::route_for(const Endpoint& endpoint) const {
  const auto found = routes.find(route_name_of(endpoint.host).value_or(""));
  return found == routes.end() || endpoint.port != kHttpPort ? nullptr : &found->second;
}

bool NetworkGrants::reaches(const IpAddress& address) const {
  const IpAddress unwrapped = address.unwrapped();
  return address.is_public() ||
         std::any_of(private_ranges.begin(), private_ranges.end(),
                     [&](const PrivateRange& entry) { return entry.range.contains(unwrapped); });
}

std::vector<std::string> NetworkGrants::sandbox_hosts() const {
  std::vector<std::string> own{"localhost", "127.0.0.1", "::1"};
  for (const HostGrant& grant : hosts) {
    if (!grant.is_wildcard) std::erase(own, grant.endpoint.host);
  }
  own.emplace_back("sandbox");
  return own;
}

void NetworkGrants::require_secrets() const {
  for (const auto& [name, route] : routes) {
    for (const RouteHeader& header : route.headers) header.expanded();
  }
}

std::vector<std::string> NetworkGrants::entries() const {
  const auto names = sorted_texts(hosts, [](const HostGrant& grant) { return grant.text(); });
  std::vector<std::string> texts(names.begin(), names.end());
  for (const auto& [name, route] : routes) {
    texts.push_back(
        fmt::format("http://{}{}/ ({})", name, kRouteDomain, fmt::join(route.methods, " ")));
  }
  return texts;
}

std::string NetworkGrants::advice_for(const Endpoint& refused) const {
  constexpr std::size_t kMostNamed = 40;
  if (is_empty()) return "no host is granted";
  std::vector<std::string> named = entries();
  if (named.size() > kMostNamed) {
    named[kMostNamed] = fmt::format("and {} more", named.size() - kMostNamed);
    named.resize(kMostNamed + 1);
  }
  std::string_view hint;
  if (refused.port == kHttpPort && grant_for({refused.host, kHttpsPort}) != nullptr)
    hint = "use https://; ";
  if (refused.port != kHttpPort && route_for({refused.host, kHttpPort}) != nullptr)
    hint = "use http://; ";
  return fmt::format("{}granted: {}", hint, fmt::join(named, ", "));
}

boost::json::object NetworkGrants::to_json() const {
  boost::json::object routes_json;
  for (const auto& [name, route] : routes) {
    boost::json::object headers;
    for (const RouteHeader& header : route.headers) headers[header.name] = header.value;
    boost::json::object& entry = routes_json[name].emplace_object();
    entry["url"] = route.url();
    entry["methods"] = array_of(route.methods);
    entry["headers"] = std::move(headers);
  }
  boost::json::object object;
  object["allow"] = array_of(sorted_texts(hosts, [](const auto& grant) { return grant.text(); }));
  object["private"] =
      array_of(sorted_texts(private_ranges, [](const auto& entry) { return entry.range.text(); }));
  object["routes"] = std::move(routes_json);
  return object;
}

NetworkGrants narrowed(const NetworkGrants& granted, const NetworkGrants& wanted) {
  NetworkGrants common{in_common(granted.hosts, wanted.hosts),
                       in_common(granted.private_ranges, wanted.private_ranges)};
  for (const auto& [name, asked] : wanted.routes) {
    const auto found = granted.routes.find(name);
    // Another URL would give the script's paths another meaning.
    if (found == granted.routes.end() || found->second.url() != asked.url()) continue;
    NetworkRoute route = found->second;
    std::erase_if(route.methods,
                  [&methods = asked.methods](const auto& one) { return !methods.contains(one); });
    if (!route.methods.empty()) common.routes.emplace(name, std::move(route));
  }
  return common;
}

}  // namespace importgate
