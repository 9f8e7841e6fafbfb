// Judges a script's HTTP requests by a policy's [network] table.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "analyzer/facts.h"
#include "analyzer/network/endpoint.h"
#include "analyzer/policy/policy.h"

namespace importgate {

class RequestJudge {
 public:
  explicit RequestJudge(const Policy& policy) : grants_(policy.network()) {}

  // Nothing unless the request is sure to fail, whichever of its endpoints it goes to.
  std::optional<Finding> refusal_of(const Fact& request);

 private:
  const std::string& advice_for(const Endpoint& endpoint);

  const NetworkGrants* grants_;
  std::map<std::string, std::string> advice_;  // by endpoint
};

}  // namespace importgate
