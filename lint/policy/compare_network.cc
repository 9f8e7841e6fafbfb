// What one [network] table grants that another did not.
#include <algorithm>

#include "analyzer/policy/spelling.h"
#include "lint/policy/compare.h"

namespace importgate::lint {
namespace {

using Direction = Change::Direction;
using Changes = std::vector<Change>;

Change change_to(const std::string& key, const std::string& name, bool is_looser,
                 const std::string& predicate) {
  return {.direction = is_looser ? Direction::looser : Direction::tighter,
          .key = "network." + key,
          .name = name,
          .message = backticked(name) + " " + predicate};
}

// The entries of `wider` that no entry of `narrower` includes.
template <typename Entry>
std::set<std::string> beyond(const std::vector<Entry>& wider, const std::vector<Entry>& narrower) {
  std::set<std::string> texts;
  for (const Entry& entry : wider) {
    if (std::ranges::none_of(narrower, [&](const Entry& other) { return other.includes(entry); }))
      texts.insert(entry.text());
  }
  return texts;
}

template <typename Entry>
void compare_entries(const std::string& key, const std::string& state,
                     const std::vector<Entry>& before, const std::vector<Entry>& after,
                     Changes& changes) {
  for (const std::string& text : beyond(after, before))
    changes.push_back(change_to(key, text, true, "is newly " + state));
  for (const std::string& text : beyond(before, after))
    changes.push_back(change_to(key, text, false, "is no longer " + state));
}

std::map<std::string, const RouteHeader*> headers_of(const NetworkRoute& route) {
  std::map<std::string, const RouteHeader*> headers;
  for (const RouteHeader& header : route.headers) headers[header.key()] = &header;
  return headers;
}

void compare_headers(const std::string& host, const NetworkRoute& before, const NetworkRoute& after,
                     Changes& changes) {
  auto old_headers = headers_of(before);
  for (const RouteHeader& header : after.headers) {
    const auto old = old_headers.extract(header.key());
    if (old && old.mapped()->value == header.value) continue;
    changes.push_back(
        change_to("routes", host, true,
                  (old ? "sends another value in the header " : "newly sends the header ") +
                      backticked(header.name)));
  }
  for (const auto& [key, header] : old_headers) {
    // A secret is lost with its header. A fixed value may have been what held the script back.
    const bool is_secret = header->value.find('$') != std::string::npos;
    changes.push_back(change_to("routes", host, !is_secret,
                                "no longer sends the header " + backticked(header->name) +
                                    (is_secret ? "" : ", which a script may now set")));
    changes.back().certain = is_secret;
  }
}

void compare_route(const std::string& host, const NetworkRoute& before, const NetworkRoute& after,
                   Changes& changes) {
  if (before.url() != after.url()) {
    const bool is_within =
        before.is_tls == after.is_tls && before.origin == after.origin && before.holds(after.path);
    changes.push_back(change_to(
        "routes", host, !is_within,
        "leads to " + backticked(after.url()) + " in place of " + backticked(before.url())));
  }
  for (const std::string& method : after.methods) {
    if (!before.methods.contains(method))
      changes.push_back(change_to("routes", host, true, "newly takes " + method));
  }
  for (const std::string& method : before.methods) {
    if (!after.methods.contains(method))
      changes.push_back(change_to("routes", host, false, "no longer takes " + method));
  }
  compare_headers(host, before, after, changes);
}

void compare_routes(const NetworkGrants& before, const NetworkGrants& after, Changes& changes) {
  for (const auto& [name, route] : after.routes) {
    const std::string host = name + std::string(kRouteDomain);
    if (const auto old = before.routes.find(name); old != before.routes.end()) {
      compare_route(host, old->second, route, changes);
    } else {
      changes.push_back(
          change_to("routes", host, true, "is a new route, to " + backticked(route.url())));
    }
  }
  for (const auto& [name, route] : before.routes) {
    if (after.routes.contains(name)) continue;
    changes.push_back(
        change_to("routes", name + std::string(kRouteDomain), false, "is no longer a route"));
  }
}

}  // namespace

std::vector<Change> compare_network(const Settings& before, const Settings& after) {
  const NetworkGrants from = before.network.value_or(NetworkGrants());
  const NetworkGrants to = after.network.value_or(NetworkGrants());
  Changes changes;
  compare_entries("allow", "granted", from.hosts, to.hosts, changes);
  compare_entries("private", "open to granted hosts", from.private_ranges, to.private_ranges,
                  changes);
  compare_routes(from, to, changes);
  if (changes.empty() && before.network.has_value() != after.network.has_value()) {
    changes.push_back({.key = "network",
                       .message = std::string("nothing is granted either way, but the scan ") +
                                  (after.network ? "now refuses" : "no longer refuses") +
                                  " a request to a literal URL"});
  }
  return changes;
}

}  // namespace importgate::lint
