// Keeps sandboxes ready, and clears used sandboxes away, off the caller's path. Each is used once.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "gate/base/event.h"
#include "gate/pool/scheduler.h"
#include "gate/result.h"

namespace importgate {

struct WarmInstance {
  std::unique_ptr<Instance> instance;
  PoolOrigin origin;
};

// Safe to share between threads. Every spec that it is given has a preload.
class Pools {
 public:
  // Told why a sandbox could not be made ready.
  using FailureListener = std::function<void(const std::string& cause)>;

  Pools(const PoolOptions& options, FailureListener on_failure);
  Pools(const Pools&) = delete;
  Pools& operator=(const Pools&) = delete;
  // Returns when nothing is left of what the pools held.
  ~Pools();

  // Keeps a pool for the spec from now on, used or not.
  void pin(const SandboxSpec& spec);
  // A sandbox of this spec, or with fewer packages, but `least_packages` or more; or else nothing.
  // Either way the next sandbox is readied. Throws Interrupted once `cancel_fd` is readable.
  std::optional<WarmInstance> take(const SandboxSpec& spec, int cancel_fd,
                                   std::size_t least_packages = 0);
  void dispose_of(std::unique_ptr<Instance> instance);

  PoolFigures figures();

 private:
  void keep_filled();
  void keep_tidy();
  void wake_threads();

  const PoolOptions options_;
  const FailureListener on_failure_;
  Event stop_;
  std::mutex mutex_;
  std::condition_variable needs_changed_;
  std::condition_variable retired_changed_;
  PoolScheduler scheduler_;
  std::size_t tasks_in_hand_ = 0;
  // Starting and destroying would take the cores from a short run.
  Clock::time_point quiet_until_;
  bool is_stopping_ = false;
  std::vector<std::thread> threads_;
};

// For testing sandboxes by single runs: makes a sandbox now, just as a pool would. Throws as
// Backend::start does.
WarmInstance start_as_a_pool_would(const SandboxSpec& spec, int cancel_fd);

}  // namespace importgate
