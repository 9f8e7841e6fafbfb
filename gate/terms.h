// What binds a request: the operator's choices, and any that the request adds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/network/grants.h"
#include "gate/grant_limits.h"
#include "gate/mounts/mount.h"
#include "gate/request.h"

namespace importgate {

inline constexpr Isolation kDefaultFloor = Isolation::kernel;

// Every record names its policy by a digest, which costs more than a short scan.
class DigestedPolicy : public Policy {
 public:
  DigestedPolicy(Policy policy);

  const std::string& sha256() const { return sha256_; }

 private:
  std::string sha256_;
};

// No request can loosen them.
struct Terms {
  DigestedPolicy policy;
  Isolation floor = kDefaultFloor;
  // For trying one tier alone.
  Isolation ceiling = kIsolations.back();
  // Whose pools it may use.
  std::string owner;
  std::vector<Mount> mounts;
  // What a session's jobs may use after each cell or command.
  std::chrono::milliseconds background_cpu{0};
  GrantLimits grant_limits;
};

// The tiers on which a request may run.
struct TierRange {
  Isolation floor;
  Isolation ceiling;
};

Isolation floor_of(const Request& request, const Terms& terms);
inline TierRange tiers_of(const Request& request, const Terms& terms) {
  return {floor_of(request, terms), terms.ceiling};
}

// The operator's first.
std::vector<Policy> policies_of(const Request& request, const Terms& terms);
// What every policy grants. Nothing if that is no host and no route.
std::optional<NetworkGrants> grants_of(const Request& request, const Terms& terms);
bool allows_shell(const Request& request, const Terms& terms);
// The policies that have a say while the script runs, and of these, those that have the guard on.
std::vector<Policy> restricting_policies(const Request& request, const Terms& terms);
std::vector<Policy> guarding_policies(const Request& request, const Terms& terms);

}  // namespace importgate
