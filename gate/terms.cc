#include "gate/terms.h"

#include <algorithm>
#include <boost/json/value.hpp>

#include "gate/digest.h"
#include "gate/runtime/driver.h"

namespace importgate {

DigestedPolicy::DigestedPolicy(Policy policy)
    : Policy(std::move(policy)), sha256_(json_digest(to_json())) {}

Isolation floor_of(const Request& request, const Terms& terms) {
  return std::max(terms.floor, request.minimum_isolation.value_or(terms.floor));
}

std::vector<Policy> policies_of(const Request& request, const Terms& terms) {
  std::vector<Policy> policies{terms.policy};
  if (request.policy) policies.push_back(*request.policy);
  return policies;
}

std::optional<NetworkGrants> grants_of(const Request& request, const Terms& terms) {
  const NetworkGrants* granted = terms.policy.network();
  const NetworkGrants* wanted = request.policy ? request.policy->network() : granted;
  if (granted == nullptr || wanted == nullptr) return std::nullopt;
  NetworkGrants grants = request.policy ? narrowed(*granted, *wanted) : *granted;
  return grants.is_empty() ? std::nullopt : std::optional(std::move(grants));
}

bool allows_shell(const Request& request, const Terms& terms) {
  return std::ranges::all_of(policies_of(request, terms), &Policy::shell);
}

std::vector<Policy> restricting_policies(const Request& request, const Terms& terms) {
  std::vector<Policy> policies = policies_of(request, terms);
  std::erase_if(policies, [&](const Policy& policy) {
    return !driver_of(request.language).has_guard || !policy.restricts(request.language);
  });
  return policies;
}

std::vector<Policy> guarding_policies(const Request& request, const Terms& terms) {
  std::vector<Policy> policies = restricting_policies(request, terms);
  std::erase_if(policies, [](const Policy& policy) { return !policy.guard(); });
  return policies;
}

}  // namespace importgate
