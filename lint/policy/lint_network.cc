// Mistakes in a [network] table.
#include <algorithm>
#include <array>

#include "analyzer/check.h"
#include "analyzer/network/access.h"
#include "analyzer/policy/module_name.h"
#include "analyzer/policy/spelling.h"
#include "analyzer/words.h"
#include "lint/policy/problem.h"

namespace importgate::lint {
namespace {

// Nobody can register a name in these, so all their names are the operator's own.
constexpr std::string_view kPrivateTopLevels =
    "corp example home internal intranet lan local localhost private svc test";

// Link-local neighbours, and where cloud machines are handed their credentials.
constexpr std::string_view kSensitiveAddresses =
    "169.254.169.254 169.254.170.2 168.63.129.16 100.100.100.200 fd00:ec2::254 fe80::1";

// The name `sandbox` passes under any table.
constexpr auto kPythonClients = std::to_array<std::string_view>({
    "import urllib.request; urllib.request.urlopen('http://sandbox/')",
    "import requests; requests.get('http://sandbox/')",
    "import httpx; httpx.get('http://sandbox/')",
    "import aiohttp; aiohttp.ClientSession()",
    "import urllib3; urllib3.request('GET', 'http://sandbox/')",
    "import pandas; pandas.read_csv('http://sandbox/')",
});

void warn(Problems& problems, std::string rule, Place place, std::string message) {
  problems.push_back(
      {.rule = std::move(rule), .place = std::move(place), .message = std::move(message)});
}

// As `com` and `co.uk` are.
bool is_open_to_registration(std::string_view domain) {
  const std::vector<std::string_view> labels = split(domain, '.');
  if (labels.size() == 1) return !is_one_of(domain, kPrivateTopLevels);
  return labels.size() == 2 && labels[1].size() == 2 && is_one_of(labels[0], "co com net org");
}

void lint_host(const NetworkGrants& grants, const HostGrant& grant, Problems& problems) {
  const std::string subject = "the host " + backticked(grant.text());
  if (grant.is_wildcard) {
    if (!is_open_to_registration(grant.endpoint.host)) return;
    return warn(problems, "broad-grant", grant.place,
                subject + " covers a whole top-level domain, in which anyone can get a name");
  }
  const NetworkAccess access = access_to(grants, grant.endpoint);
  if (access == NetworkAccess::sandbox) {
    warn(problems, "dead", grant.place, subject + " always means the sandbox itself");
  } else if (access == NetworkAccess::private_address) {
    const std::string address = grant.endpoint.address() ? grant.endpoint.host : "127.0.0.1";
    warn(problems, "dead", grant.place,
         subject + " is never reached, since it is not public: add " + backticked(address) +
             " to `private`");
  }
}

void lint_range(const NetworkGrants& grants, const PrivateRange& entry, Problems& problems) {
  const std::string subject = "the range " + backticked(entry.text());
  if (grants.hosts.empty()) {
    return warn(problems, "dead", entry.place,
                subject + " opens nothing, since `allow` in [network] has no host" +
                    (grants.routes.empty() ? "" : " and a route needs no `private`"));
  }
  for (const std::string_view text : split(kSensitiveAddresses)) {
    if (!entry.range.contains(IpAddress::parse(text).value())) continue;
    return warn(problems, "broad-grant", entry.place,
                subject + " takes in " + backticked(text) +
                    ", a link-local or cloud metadata address, which may give out credentials");
  }
}

// A base may serve other policies too, so its entry is not blamed for one in a later file.
template <typename Entry>
void lint_repeats(const std::string& noun, const std::vector<Entry>& entries, Problems& problems) {
  for (const Entry& entry : entries) {
    const auto wider = std::ranges::find_if(entries, [&](const Entry& other) {
      return other.includes(entry) &&
             (&other < &entry || (other.place.file == entry.place.file && !entry.includes(other)));
    });
    if (wider == entries.end()) continue;
    warn(problems, "duplicate", entry.place,
         "the " + noun + " " + backticked(entry.text()) + " adds nothing to " +
             backticked(wider->text()) + " (" + describe(wider->place) + ")");
  }
}

// Such a package may be an API's own client.
bool allows_a_package_of_its_own(const Settings& settings) {
  return std::ranges::any_of(all_layers(settings.python), [](const Layer& layer) {
    return std::ranges::any_of(layer, [](const Entry& entry) {
      return entry.list == List::allow && !is_built_in_policy(entry.place.file) &&
             entry.kind != Entry::Kind::standard_library &&
             !is_standard_module(Language::python,
                                 first_component(Language::python, entry.canonical));
    });
  });
}

void lint_clients(const ChosenPolicy& chosen, Problems& problems) {
  // A shell has clients of its own, such as pip.
  if (chosen.policy.network()->is_empty() || chosen.policy.shell()) return;
  const auto& places = chosen.settings.places;
  if (chosen.policy.denies(Effect::network)) {
    return warn(problems, "no-client", places.at("network"),
                "hosts or routes are granted, but `deny_effects` refuses every HTTP client");
  }
  // JavaScript always has `fetch`.
  const auto javascript = places.find("javascript");
  if (javascript != places.end() && !is_built_in_policy(javascript->second.file)) return;
  const auto passes = [&](std::string_view script) {
    return check_source("client", script, Language::python, chosen.policy).verdict ==
           Verdict::allowed;
  };
  if (std::ranges::any_of(kPythonClients, passes) || allows_a_package_of_its_own(chosen.settings))
    return;
  warn(problems, "no-client", places.at("network"),
       "hosts or routes are granted, but the lists refuse every HTTP client of Python: allow "
       "`urllib.request` or `requests`, or extend `agent`");
}

}  // namespace

void lint_network(const ChosenPolicy& chosen, Problems& problems) {
  const NetworkGrants* grants = chosen.policy.network();
  if (grants == nullptr) return;
  for (const HostGrant& grant : grants->hosts) lint_host(*grants, grant, problems);
  for (const PrivateRange& entry : grants->private_ranges) lint_range(*grants, entry, problems);
  lint_repeats("host", grants->hosts, problems);
  lint_repeats("range", grants->private_ranges, problems);
  lint_clients(chosen, problems);
}

}  // namespace importgate::lint
