#include "gate/pool/pools.h"

#include <algorithm>
#include <utility>

namespace importgate {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kTidyInterval{500};
// The most that work waits for a run to end, and then for its answer to leave.
constexpr milliseconds kQuietForRun{50};
constexpr milliseconds kQuietForAnswer{2};

// At least two, so that one slow start holds up no other.
std::size_t filling_threads(const PoolOptions& options) {
  return std::max<std::size_t>(
      2, std::min<std::size_t>(std::thread::hardware_concurrency(), options.concurrency));
}

void destroy(Retired retired) {
  for (const auto& instance : retired.instances) instance->begin_destroying();
  retired.instances.clear();
}

PoolOrigin origin_of(const SandboxSpec& spec, std::string_view kind) {
  ModuleNames names;
  for (const std::string& module : spec.interpreter.preload->packages) {
    names.insert(top_level_of(module));
  }
  return {kind, {names.begin(), names.end()}};
}

}  // namespace

Pools::Pools(const PoolOptions& options, FailureListener on_failure)
    : options_(options), on_failure_(std::move(on_failure)), scheduler_(options) {
  threads_.emplace_back(&Pools::keep_tidy, this);
  for (std::size_t i = filling_threads(options); i > 0; --i) {
    threads_.emplace_back(&Pools::keep_filled, this);
  }
}

Pools::~Pools() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  stop_.set();
  wake_threads();
  for (std::thread& thread : threads_) thread.join();
  scheduler_.retire_all();
  destroy(std::move(scheduler_.retired));
}

void Pools::wake_threads() {
  needs_changed_.notify_all();
  retired_changed_.notify_one();
}

void Pools::pin(const SandboxSpec& spec) {
  const std::lock_guard lock(mutex_);
  if (const auto pool = scheduler_.use(spec, Clock::now())) pool->is_pinned = true;
  wake_threads();
}

std::optional<WarmInstance> Pools::take(const SandboxSpec& spec, int cancel_fd,
                                        std::size_t least_packages) {
  std::unique_lock lock(mutex_);
  const auto now = Clock::now();
  const std::shared_ptr<Pool> own = scheduler_.use(spec, now);
  if (!own) return std::nullopt;
  if (own->waiting.empty() && own->sandbox_bytes) scheduler_.deepen(*own, now);
  // Only a full pool can afford to wait.
  if (own->waiting.size() >= own->depth && now > quiet_until_) quiet_until_ = now + kQuietForRun;
  needs_changed_.notify_one();

  const std::shared_ptr<Pool> pool = scheduler_.best_for(*own);
  if (!pool || pool->spec.interpreter.preload->packages.size() < least_packages)
    return std::nullopt;
  if (!pool->waiting.empty()) {
    Pool::Waiting waiting = std::move(pool->waiting.front());
    pool->waiting.pop_front();
    return WarmInstance{std::move(waiting.instance), origin_of(pool->spec, waiting.kind)};
  }
  std::shared_ptr<Template> source = pool->source;
  PoolOrigin origin = origin_of(pool->spec, source->kind());
  ++pool->spawns;
  lock.unlock();
  try {
    return WarmInstance{source->spawn(cancel_fd), std::move(origin)};
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    on_failure_(error.what());
    lock.lock();
    scheduler_.note_broken(*pool, std::move(source), Clock::now());
    return std::nullopt;
  }
}

void Pools::dispose_of(std::unique_ptr<Instance> instance) {
  std::unique_lock lock(mutex_);
  // When destroying falls behind, callers share the work.
  if (scheduler_.retired.size() >= options_.most_waiting() / 2) return lock.unlock();
  scheduler_.retired.instances.push_back(std::move(instance));
  quiet_until_ = std::min(quiet_until_, Clock::now() + kQuietForAnswer);
  lock.unlock();
  wake_threads();
}

PoolFigures Pools::figures() {
  const std::lock_guard lock(mutex_);
  PoolFigures figures = scheduler_.figures(Clock::now());
  figures.tasks += tasks_in_hand_;
  return figures;
}

void Pools::keep_filled() {
  std::unique_lock lock(mutex_);
  while (!is_stopping_) {
    if (const auto until = quiet_until_; Clock::now() < until) {
      needs_changed_.wait_until(lock, until);
      continue;
    }
    auto task = scheduler_.next_task(Clock::now());
    if (!task) {
      needs_changed_.wait(lock);
      continue;
    }
    // There may be more tasks.
    wake_threads();
    ++tasks_in_hand_;
    lock.unlock();
    try {
      task->perform(stop_.fd());
    } catch (const std::exception& error) {
      if (!is_readable(stop_.fd())) on_failure_(error.what());
    }
    lock.lock();
    scheduler_.finish(std::move(*task), Clock::now());
    --tasks_in_hand_;
    if (scheduler_.retired.size() > 0) retired_changed_.notify_one();
  }
}

void Pools::keep_tidy() {
  std::unique_lock lock(mutex_);
  for (auto next_round = Clock::now(); !is_stopping_;) {
    const auto now = Clock::now();
    if (now >= next_round) {
      next_round = now + kTidyInterval;
      scheduler_.tidy(now);
      needs_changed_.notify_one();
    }
    const std::size_t count = scheduler_.retired.size();
    if (count == 0 || now < quiet_until_) {
      retired_changed_.wait_until(lock, count == 0 ? next_round : Clock::time_point(quiet_until_));
      continue;
    }
    Retired retired = std::exchange(scheduler_.retired, {});
    tasks_in_hand_ += count;
    lock.unlock();
    destroy(std::move(retired));
    lock.lock();
    tasks_in_hand_ -= count;
  }
}

WarmInstance start_as_a_pool_would(const SandboxSpec& spec, int cancel_fd) {
  PoolTask task{.need = Pool::Need::sandbox, .spec = spec};
  try {
    if (spec.backend->can_make_template(spec))
      task.source = spec.backend->make_template(spec, cancel_fd);
  } catch (const UnfitForTemplate&) {
    task.source = nullptr;
  }
  task.perform(cancel_fd);
  return {std::move(task.new_sandbox.instance), origin_of(spec, task.new_sandbox.kind)};
}

}  // namespace importgate
