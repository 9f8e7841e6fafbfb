// Finds a request its sandbox: from a pool where it can, and otherwise cold.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "gate/backends/backends.h"
#include "gate/pool/options.h"
#include "gate/result.h"
#include "gate/sandbox/not_started.h"
#include "gate/sandbox/sandbox.h"
#include "gate/terms.h"

namespace importgate {

class Pools;

struct Placed {
  Sandbox sandbox;
  Placement placement;
};

// Safe to share between threads, once its pools are set up. It chooses each spec's backend.
class Placer {
 public:
  explicit Placer(const std::string& container_cgroup);
  ~Placer();

  // `on_failure` is told why a sandbox could not be made ready.
  void keep_pools(const PoolOptions& options, std::function<void(const std::string&)> on_failure);
  // For testing sandboxes by single runs: `warm` makes a sandbox just as a pool would, or throws.
  void warm_on_demand() { warms_on_demand_ = true; }
  bool has_pools() const { return pools_ || warms_on_demand_; }
  // Keeps sandboxes of this spec ready from now on.
  void pin(SandboxSpec spec, TierRange tiers);

  // On the cheapest tier in the range, for a spec with a preload. The sandbox may have died since
  // it was made. Throws Interrupted.
  std::optional<Placed> warm(SandboxSpec spec, TierRange tiers, int cancel_fd,
                             std::size_t least_packages = 0);
  // On the cheapest working tier in the range.
  OrNotStarted<Placed> cold(SandboxSpec spec, TierRange tiers, int cancel_fd);
  // Without pools, returns when nothing of the sandbox is left.
  void dispose_of(Sandbox sandbox);

  const Backends& backends() const { return backends_; }
  // How many cold starts have failed, for a cause that was not the request's.
  std::uint64_t failed_starts(const Backend& backend) const { return failed_starts_.at(&backend); }
  PoolFigures figures();

 private:
  const Backend* cheapest(TierRange tiers) const;

  const Backends backends_;
  bool warms_on_demand_ = false;
  std::map<const Backend*, std::atomic<std::uint64_t>> failed_starts_;
  std::unique_ptr<Pools> pools_;
};

}  // namespace importgate
