// `policy explain` for a URL: whether it is granted, and by which lines.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/network/access.h"
#include "analyzer/network/url_start.h"
#include "analyzer/policy/spelling.h"
#include "lint/output.h"
#include "lint/policy/chosen.h"
#include "lint/policy/writer.h"

namespace importgate::lint {
namespace {

struct Decider {
  std::string list;
  std::string entry;
  Place place;
};

std::vector<Decider> deciders_of(const NetworkGrants& grants, const Endpoint& endpoint) {
  if (const NetworkRoute* route = grants.route_for(endpoint))
    return {{"network.routes", std::string(route_name_of(endpoint.host).value()), route->place}};
  const HostGrant* grant = grants.grant_for(endpoint);
  if (grant == nullptr) return {};
  std::vector<Decider> deciders{{"network.allow", grant->text(), grant->place}};
  const auto address = endpoint.address();
  if (!address || address->is_public()) return deciders;
  const auto range = std::ranges::find_if(grants.private_ranges, [&](const PrivateRange& entry) {
    return entry.range.contains(address->unwrapped());
  });
  if (range != grants.private_ranges.end())
    deciders.push_back({"network.private", range->text(), range->place});
  return deciders;
}

std::string reason_for(NetworkAccess access, const Policy& policy, const Endpoint& endpoint) {
  if (access == NetworkAccess::sandbox)
    return backticked(endpoint.host) + " means the sandbox itself, and needs no grant";
  const NetworkGrants* grants = policy.network();
  if (grants == nullptr) return "the policy has no [network] table";
  if (const NetworkRoute* route = grants->route_for(endpoint)) {
    return fmt::format("the route leads to {}, and takes {}", backticked(route->url()),
                       fmt::join(route->methods, ", "));
  }
  if (access == NetworkAccess::private_address) return cause_of(access, endpoint);
  if (is_refusal(access)) return cause_of(access, endpoint) + "; " + grants->advice_for(endpoint);
  return endpoint.address() ? "" : "the name must lead to a public address, or to one in `private`";
}

Value value_of(const Decider& decider, const ChosenPolicy& chosen) {
  return table_value(
      {{"entry", text_value(decider.entry)},
       {"list", text_value(decider.list)},
       {"file", text_value(decider.place.file)},
       {"line", number_value(decider.place.line)},
       {"layer", text_value(decider.place.file == chosen.name ? "policy" : "extends")},
       {"twin", Value()},
       {"loses_because", Value()}});
}

}  // namespace

int explain_url(const PolicyRequest& request, const std::string& url,
                const std::optional<std::string>& path) {
  const std::optional<Endpoint> endpoint = endpoint_of_url(url);
  if (!endpoint) {
    throw PolicyError(
        "explain takes an http:// or https:// URL with a DNS name in ASCII, or an address in its "
        "usual form");
  }
  const ChosenPolicy chosen =
      choose_policy(request, path ? std::vector{*path} : std::vector<std::string>());
  const NetworkGrants grants = chosen.settings.network.value_or(NetworkGrants());
  const NetworkAccess access = access_to(grants, *endpoint);
  const bool is_refused = is_refusal(access);
  const std::string verdict = is_refused ? "refused" : "allowed";
  const std::string reason = reason_for(access, chosen.policy, *endpoint);

  std::string text = backticked(url) + " is " + verdict + ".\n";
  Value entries = list_value({});
  if (access != NetworkAccess::sandbox) {
    for (const Decider& decider : deciders_of(grants, *endpoint)) {
      text += fmt::format("  {} by {} in `{}` ({}).\n", is_refused ? "Listed" : "Granted",
                          backticked(decider.entry), decider.list, describe(decider.place));
      entries.items.push_back(value_of(decider, chosen));
    }
  }
  if (!reason.empty()) text += (is_refused ? "  Reason: " : "  Note: ") + reason + ".\n";
  const bool breaks_rule = is_refused && chosen.settings.network.has_value();
  write_stdout(request.json
                   ? write_json(table_value(
                         {{"version", number_value(1)},
                          {"name", text_value(url)},
                          {"judged_as", text_value(endpoint->text())},
                          {"verdict", text_value(verdict)},
                          {"rule", text_or_null(breaks_rule ? name_of(Rule::ungranted_url) : "")},
                          {"reason", text_or_null(reason)},
                          {"entries", std::move(entries)},
                          {"parts", list_value({})}}))
                   : text);
  return is_refused ? kFailedStatus : 0;
}

}  // namespace importgate::lint
