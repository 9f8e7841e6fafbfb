// All the pools, and what should be started or destroyed next. The scheduler starts nothing, takes
// no lock and reads no clock: `Pools` does those.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "gate/pool/eviction.h"
#include "gate/pool/options.h"
#include "gate/pool/pool.h"

namespace importgate {

// What is to be destroyed, which takes time.
struct Retired {
  std::vector<std::unique_ptr<Instance>> instances;
  std::vector<std::shared_ptr<Template>> templates;

  std::size_t size() const { return instances.size() + templates.size(); }
};

// The start of one sandbox or template for a pool.
struct PoolTask {
  // Does the slow part, and may be called with no lock held. Throws as Backend::start does.
  void perform(int cancel_fd);

  std::shared_ptr<Pool> pool;
  Pool::Need need = Pool::Need::nothing;
  SandboxSpec spec;
  // If set, the sandbox is spawned from it.
  std::shared_ptr<Template> source;
  std::uint64_t generation = 0;

  // One of these is set by a `perform` that succeeds.
  Pool::Waiting new_sandbox;
  std::shared_ptr<Template> new_template;
  bool is_unfit_for_template = false;
};

class PoolScheduler {
 public:
  explicit PoolScheduler(const PoolOptions& options) : options_(options) {}

  // The pool for the spec, which is made if need be. A spec with a newer runtime renews all pools
  // of its language. Null for a spec whose runtime is out of date.
  std::shared_ptr<Pool> use(SandboxSpec spec, Clock::time_point now);
  // Of the pools that can serve the scripts of `wanted` now, the pool with the most packages.
  std::shared_ptr<Pool> best_for(const Pool& wanted) const;
  // Demand outran the pool.
  void deepen(Pool& pool, Clock::time_point now) const;

  // The most urgent task for which there is room, or room can be made. It counts against the budget
  // until `finish`.
  std::optional<PoolTask> next_task(Clock::time_point now);
  // Takes what the task made, if anything.
  void finish(PoolTask task, Clock::time_point now);
  // The template has died, or could not spawn.
  void note_broken(Pool& pool, std::shared_ptr<Template> source, Clock::time_point now);

  // Retires the dead, and what has not been needed for a while.
  void tidy(Clock::time_point now);
  void retire_all();

  PoolFigures figures(Clock::time_point now) const;

  Retired retired;

 private:
  void renew(const std::shared_ptr<const Runtime>& runtime);
  // For when another file or folder has taken a mount's place.
  void renew_mounts(const SandboxSpec& spec);
  // In the order in which their needs should be met.
  std::vector<std::shared_ptr<Pool>> needy_pools(Clock::time_point now) const;
  bool make_room(const Pool& needy, Footprint cost, Clock::time_point now);
  void retire_beyond(Pool& pool, std::size_t count);
  void empty(Pool& pool);
  void remove(const std::shared_ptr<Pool>& pool);

  PoolOptions options_;
  PoolList pools_;
  std::map<Language, std::uint64_t> runtime_generations_;
};

}  // namespace importgate
