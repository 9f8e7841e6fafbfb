#include "gate/api/description.h"

#include <algorithm>
#include <boost/json/value.hpp>

#include "analyzer/report/safe_text.h"
#include "gate/mounts/contents.h"
#include "gate/result_json.h"
#include "gate/services/call_text.h"

namespace importgate::server {
namespace {

namespace json = boost::json;

json::array strings_json(const std::vector<std::string>& strings) {
  json::array array(strings.begin(), strings.end());
  return array;
}

json::object policy_json(const DigestedPolicy& policy) {
  json::object lists;
  for (const Language language : kLanguages) {
    lists[name_of(language)] =
        json::object{{"mode", name_of(policy.mode_in_effect(language))},
                     {"allow", strings_json(policy.allowed_entries(language))},
                     {"deny", strings_json(policy.denied_entries(language))}};
  }
  return {{"name", to_valid_utf8(policy.name())},
          {"sha256", policy.sha256()},
          {"rules", policy.to_json()},
          {"lists", std::move(lists)}};
}

void add_languages(const HostSurvey& host, json::object& description) {
  json::array available;
  json::array unavailable;
  for (const HostSurvey::Interpreter& interpreter : host.interpreters) {
    const std::string_view name = name_of(interpreter.language);
    if (interpreter.fault) {
      unavailable.push_back(json::object{{"name", name}, {"reason", *interpreter.fault}});
      continue;
    }
    json::array packages;
    for (const Package& package : interpreter.packages) {
      packages.push_back(json::object{{"name", package.name}, {"version", package.version}});
    }
    available.push_back(json::object{
        {"name", name}, {"version", interpreter.version}, {"packages", std::move(packages)}});
  }
  description["languages"] = std::move(available);
  description["unavailable_languages"] = std::move(unavailable);
}

json::object mount_json(const Mount& mount) {
  json::object object{{"name", mount.name},
                      {"path", MountSource{mount.name}.path()},
                      {"entries", json::array()},
                      {"truncated", false},
                      {"warning", nullptr}};
  try {
    const MountSource source = find_sources({mount}).front();
    const guest::Listing listing = first_entries(source);
    for (const guest::Entry& entry : listing.entries) {
      object["entries"].get_array().push_back(json::object{
          {"path", entry.path}, {"kind", name_of(entry.kind)}, {"size_bytes", entry.size}});
    }
    object["truncated"] = listing.is_truncated;
    if (mount.warning) object["warning"] = *mount.warning;
  } catch (const Refusal& refusal) {
    object["warning"] = refusal.what();
  }
  return object;
}

json::array tiers_json(const HostSurvey& host) {
  json::array tiers;
  for (const HostSurvey::Tier& tier : host.tiers) {
    tiers.push_back(json::object{{"isolation", name_of(tier.isolation)},
                                 {"backend", tier.backend},
                                 {"proved", !tier.fault},
                                 {"reason", tier.fault ? json::value(*tier.fault) : nullptr}});
  }
  return tiers;
}

}  // namespace

json::object describe(const HostSurvey& host, const Caller& caller, const LimitRange& limits,
                      const Capacity& capacity) {
  json::object description{{"protocol", 1}, {"importgate", IMPORTGATE_VERSION}};
  add_languages(host, description);
  description["policy"] = policy_json(caller.terms.policy);
  description["limits"] = to_json(limits.usual);
  const GrantLimits& grants = caller.terms.grant_limits;
  description["maximums"] = json::object{
      {"timeout_ms", limits.max_timeout.count()},
      {"memory_bytes", limits.max_memory_bytes},
      {"cpu_ms", limits.max_cpu().count()},
      {"disk_bytes", limits.max_disk_bytes},
      {"input_bytes", kMaxInputBytes},
      {"file_bytes", kMaxFileBytes},
      {"background_cpu_ms", caller.terms.background_cpu.count()},
      {"body_bytes", capacity.body_bytes},
      {"code_bytes", kMaxCodeBytes},
      {"concurrency", std::min(capacity.concurrency, caller.concurrency.value_or(UINT64_MAX))},
      {"wait_ms", capacity.wait.count()},
      {"sessions", std::min(capacity.sessions, caller.concurrency.value_or(UINT64_MAX))},
      {"session_lifetime_ms", limits.max_session_lifetime.count()},
      {"calls", grants.calls},
      {"call_wait_ms", grants.call_wait.count()},
      {"call_bytes", kMaxCallBytes},
      {"batch_inputs", kMaxBatchInputs},
      {"network_connections", grants.connections},
      {"network_requests", grants.requests},
      {"network_bytes", grants.traffic_bytes}};
  json::array& mounts = description["mounts"].emplace_array();
  for (const Mount& mount : caller.terms.mounts) mounts.push_back(mount_json(mount));
  const NetworkGrants* network = caller.terms.policy.network();
  description["network"] = network != nullptr ? strings_json(network->entries()) : json::array();
  description["minimum_isolation"] = name_of(caller.terms.floor);
  description["tiers"] = tiers_json(host);
  return description;
}

}  // namespace importgate::server
