#include "gate/pool/scheduler.h"

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>

namespace importgate {
namespace {

using Need = Pool::Need;

// A pool that has kept up for so long is halved.
constexpr std::chrono::minutes kCalmTime{1};
// A pool that has not been used for so long is removed.
constexpr std::chrono::minutes kIdleTime{10};

bool can_serve(const SandboxSpec& pooled, SandboxSpec wanted) {
  if (!wanted.interpreter.preload->can_start_from(*pooled.interpreter.preload)) return false;
  wanted.interpreter.preload = pooled.interpreter.preload;
  return wanted == pooled;
}

std::size_t package_count(const Pool& pool) {
  return pool.spec.interpreter.preload->packages.size();
}

}  // namespace

void PoolTask::perform(int cancel_fd) try {
  if (need == Need::new_template) {
    new_template = spec.backend->make_template(spec, cancel_fd);
    return;
  }
  auto instance = source ? source->spawn(cancel_fd) : spec.backend->start(spec, cancel_fd);
  const std::uint64_t bytes = instance->memory_in_use();
  new_sandbox = {std::move(instance), bytes, source ? source->kind() : "prestarted"};
} catch (const UnfitForTemplate&) {
  is_unfit_for_template = true;
  throw;
}

std::shared_ptr<Pool> PoolScheduler::use(SandboxSpec spec, Clock::time_point now) {
  std::uint64_t& newest = runtime_generations_[spec.runtime->language];
  if (spec.runtime->generation < newest) return nullptr;
  if (std::exchange(newest, spec.runtime->generation) < spec.runtime->generation) {
    renew(spec.runtime);
  }

  renew_mounts(spec);
  const ModuleNames standard = std::exchange(spec.interpreter.preload.value().standard, {});
  const auto found = std::ranges::find_if(pools_, [&](auto& pool) { return pool->spec == spec; });
  if (found != pools_.end()) {
    pools_.splice(pools_.begin(), pools_, found);
  } else {
    pools_.push_front(std::make_shared<Pool>(std::move(spec), now));
    if (pools_.size() > options_.most_pools()) remove(pool_to_remove(pools_));
  }
  Pool& pool = *pools_.front();
  pool.standard.insert(standard.begin(), standard.end());
  pool.used_at = now;
  pool.may_evict_other_owners = true;
  return pools_.front();
}

void PoolScheduler::renew(const std::shared_ptr<const Runtime>& runtime) {
  for (const auto& pool : pools_) {
    if (pool->spec.runtime->language != runtime->language) continue;
    empty(*pool);
    pool->spec.runtime = runtime;
    pool->failures = 0;
    pool->retry_at = pool->templates_again_at = {};
  }
}

void PoolScheduler::renew_mounts(const SandboxSpec& spec) {
  for (const auto& pool : pools_) {
    std::vector<MountSource>& held = pool->spec.mounts;
    const bool has_same_names =
        std::ranges::equal(held, spec.mounts, {}, &MountSource::name, &MountSource::name);
    if (!has_same_names || held == spec.mounts) continue;
    empty(*pool);
    held = spec.mounts;
  }
}

std::shared_ptr<Pool> PoolScheduler::best_for(const Pool& wanted) const {
  std::shared_ptr<Pool> best;
  for (const auto& pool : pools_) {
    if (!pool->source && pool->waiting.empty()) continue;
    if (pool.get() == &wanted) return pool;
    if (best && package_count(*pool) <= package_count(*best)) continue;
    if (can_serve(pool->spec, wanted.spec)) best = pool;
  }
  return best;
}

void PoolScheduler::deepen(Pool& pool, Clock::time_point now) const {
  pool.depth = std::min(pool.depth + 1, options_.concurrency);
  pool.resized_at = now;
}

bool PoolScheduler::make_room(const Pool& needy, Footprint cost, Clock::time_point now) {
  const auto evictions = plan_evictions(pools_, needy, cost, options_, now);
  if (!evictions) return false;
  for (Pool* pool : evictions->trimmed) retire_beyond(*pool, pool->depth = 1);
  for (Pool* pool : evictions->emptied) {
    empty(*pool);
    pool->may_evict_other_owners = false;
  }
  return true;
}

// A pool's first sandbox comes before another's second, and then the owner who holds the least.
std::vector<std::shared_ptr<Pool>> PoolScheduler::needy_pools(Clock::time_point now) const {
  std::vector<std::shared_ptr<Pool>> needy;
  std::map<std::string_view, std::uint64_t> bytes_by_owner;
  for (const auto& pool : pools_) {
    bytes_by_owner[pool->spec.owner] += pool->footprint().bytes;
    if (pool->need(now) != Need::nothing) needy.push_back(pool);
  }
  std::ranges::sort(needy, {}, [&](const auto& pool) {
    return std::tuple(!pool->is_empty(), bytes_by_owner[pool->spec.owner], now - pool->used_at);
  });
  return needy;
}

std::optional<PoolTask> PoolScheduler::next_task(Clock::time_point now) {
  for (const auto& pool : needy_pools(now)) {
    const Need need = pool->need(now);
    if (!make_room(*pool, pool->cost_of(need), now)) continue;
    PoolTask task{.pool = pool, .need = need, .spec = pool->spec, .generation = pool->generation};
    task.spec.interpreter.preload->standard = pool->standard;
    if (need == Need::new_template) {
      pool->is_starting_template = true;
    } else {
      ++pool->starting;
      ++pool->spawns;
      task.source = pool->source;
    }
    return task;
  }
  return std::nullopt;
}

void PoolScheduler::finish(PoolTask task, Clock::time_point now) {
  Pool& pool = *task.pool;
  task.need == Need::new_template ? void(pool.is_starting_template = false) : void(--pool.starting);
  const bool is_wanted = task.generation == pool.generation;

  if (task.new_template) {
    pool.template_bytes = task.new_template->memory_in_use();
    // The waiting sandboxes would keep the old template alive.
    if (is_wanted) empty(pool);
    if (is_wanted && make_room(pool, {*pool.template_bytes, 0}, now)) {
      pool.source = std::move(task.new_template);
      pool.source_made_at = now;
      pool.source_standard = task.spec.interpreter.preload->standard.size();
      pool.spawns = 0;
    } else {
      retired.templates.push_back(std::move(task.new_template));
    }
  } else if (task.new_sandbox.instance) {
    pool.failures = 0;
    pool.sandbox_bytes = task.new_sandbox.memory_bytes;
    if (is_wanted && make_room(pool, {*pool.sandbox_bytes, 1}, now)) {
      pool.waiting.push_back(std::move(task.new_sandbox));
    } else {
      retired.instances.push_back(std::move(task.new_sandbox.instance));
    }
  } else if (task.source) {
    return note_broken(pool, std::move(task.source), now);
  } else if (is_wanted && task.is_unfit_for_template) {
    pool.do_without_templates(now);
  } else if (is_wanted) {
    pool.note_failure(task.need == Need::new_template, now);
  }
  // The task's may be the last hold on the template, which must not be destroyed under a lock.
  if (task.source && task.source != pool.source)
    retired.templates.push_back(std::move(task.source));
}

void PoolScheduler::note_broken(Pool& pool, std::shared_ptr<Template> source,
                                Clock::time_point now) {
  if (pool.source != source) return retired.templates.push_back(std::move(source));
  empty(pool);
  pool.note_failure(true, now);
}

void PoolScheduler::retire_beyond(Pool& pool, std::size_t count) {
  for (; pool.waiting.size() > count; pool.waiting.pop_front()) {
    retired.instances.push_back(std::move(pool.waiting.front().instance));
  }
}

void PoolScheduler::empty(Pool& pool) {
  retire_beyond(pool, 0);
  if (pool.source) retired.templates.push_back(std::exchange(pool.source, nullptr));
  ++pool.generation;
}

void PoolScheduler::remove(const std::shared_ptr<Pool>& pool) {
  if (!pool) return;
  empty(*pool);
  pools_.remove(pool);
}

void PoolScheduler::retire_all() {
  for (const auto& pool : pools_) empty(*pool);
}

void PoolScheduler::tidy(Clock::time_point now) {
  for (const auto& pool : std::vector(pools_.begin(), pools_.end())) {
    if (pool->source && !pool->source->is_alive()) note_broken(*pool, pool->source, now);
    for (Pool::Waiting& waiting : pool->waiting) {
      if (waiting.instance->has_died()) retired.instances.push_back(std::move(waiting.instance));
    }
    std::erase_if(pool->waiting, [](const Pool::Waiting& waiting) { return !waiting.instance; });
    if (now > pool->resized_at + kCalmTime) {
      pool->resized_at = now;
      retire_beyond(*pool, pool->depth = std::max<std::size_t>(pool->depth / 2, 1));
    }
    if (now > pool->used_at + kIdleTime && !pool->is_pinned) remove(pool);
  }
}

PoolFigures PoolScheduler::figures(Clock::time_point now) const {
  PoolFigures figures{.memory_bytes = footprint_of(pools_).bytes, .tasks = retired.size()};
  for (const auto& pool : pools_) {
    figures.waiting += pool->waiting.size();
    figures.templates += pool->source ? 1 : 0;
    const Need need = pool->need(now);
    const bool is_due =
        need != Need::nothing && plan_evictions(pools_, *pool, pool->cost_of(need), options_, now);
    figures.tasks += is_due ? 1 : 0;
  }
  return figures;
}

}  // namespace importgate
