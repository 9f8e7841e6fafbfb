// The keeper of one sandbox: see protocol.h.
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <exception>
#include <memory>
#include <optional>
#include <system_error>

#include "gate/backends/local/keeper/cgroup.h"
#include "gate/backends/local/keeper/forked_tree.h"
#include "gate/backends/local/keeper/freezer.h"
#include "gate/backends/local/keeper/launch.h"
#include "gate/backends/local/keeper/protocol.h"
#include "gate/backends/local/keeper/watchdog.h"
#include "gate/base/channel.h"
#include "gate/base/container_memory.h"
#include "gate/base/exec.h"

namespace importgate::keeper {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kSampleInterval{10};
// For a starting or idle sandbox whose memory the kernel bounds.
constexpr milliseconds kIdleSampleInterval{500};
// Calls that follow each other closely are spared the freezing.
constexpr milliseconds kFreezeAfter{500};
constexpr milliseconds kFreezeRetry{5000};
// After an overrun, for the gate to stop its cause.
constexpr milliseconds kOverrunGrace{10'000};
constexpr std::uint64_t kGrowthStep = 2 << 20;
constexpr Clock::time_point kNever = Clock::time_point::max();

std::optional<Cgroup> make_cgroup(const Plan& plan) {
  if (plan.cgroups.mechanism == LimitMechanism::watchdog) return std::nullopt;
  return std::make_optional<Cgroup>(plan);
}

std::unique_ptr<ProcessTree> start_tree(const Plan& plan, const Cgroup* cgroup) {
  if (plan.origin == Origin::template_process) return std::make_unique<ForkedTree>(cgroup);
  return std::make_unique<LaunchedTree>(plan, cgroup);
}

class Keeper {
 public:
  Keeper(Plan plan, Channel& gate)
      : plan_(std::move(plan)),
        gate_(gate),
        signals_(watch_signals({SIGCHLD, SIGTERM, SIGINT, SIGHUP})),
        cgroup_(make_cgroup(plan_)),
        tree_(start_tree(plan_, cgroup_ ? &*cgroup_ : nullptr)),
        meter_(cgroup_ ? &*cgroup_ : nullptr),
        deadline_(Clock::now() + milliseconds(plan_.start_up_ms)) {}

  Usage keep() {
    try {
      while (usage_.breach == Breach::none && !tree_->has_ended() && await_event()) {
        if (cpu_at_start_) check_cpu();
        if (Clock::now() >= deadline_) note(Breach::deadline);
      }
    } catch (const ChannelClosed&) {
      if (activity_ != Activity::waiting) sample();
    }
    freezer_.reset();
    tree_->end();
    // The kernel may count a kill for memory only after its victim's death has been seen.
    if (cgroup_) {
      const Reading last = cgroup_->read();
      if (last.out_of_memory || last.memory_kills > memory_kills_) note(Breach::memory);
    }
    if (overrun_ == Breach::memory) note(Breach::memory);
    return usage_;
  }

 private:
  // False when asked to stop.
  bool await_event() {
    std::array<pollfd, 4> fds{{{gate_.fd(), POLLIN, 0},
                               {signals_.get(), POLLIN, 0},
                               {freezer_ ? freezer_->fd() : -1, POLLIN, 0},
                               {tree_->end_fd(), POLLIN, 0}}};
    const auto wake = std::min({deadline_, next_sample(), freeze_at_});
    checked(TEMP_FAILURE_RETRY(poll(fds.data(), fds.size(), milliseconds_until(wake))), "poll");
    if (fds[2].revents != 0) update_freezer();
    if (fds[0].revents != 0) {
      obey(gate_.receive());
    } else if (activity_ != Activity::waiting) {
      sample();
    }
    if (Clock::now() >= freeze_at_) freeze();
    signalfd_siginfo signal{};
    return fds[1].revents == 0 || read(signals_.get(), &signal, sizeof signal) < 0 ||
           signal.ssi_signo == SIGCHLD;
  }

  void freeze() try {
    freezer_.emplace(first_pid_);
    freeze_at_ = kNever;
  } catch (const std::system_error&) {
    // There may be no room for another process just now. The meter goes on meanwhile.
    freeze_at_ = Clock::now() + kFreezeRetry;
  }

  void update_freezer() {
    freezer_->update();
    if (freezer_->state() != Freezer::State::released) return;
    freezer_.reset();
    freeze_at_ = Clock::now() + kFreezeRetry;
  }

  Clock::time_point next_sample() const {
    const bool is_frozen = freezer_ && freezer_->state() == Freezer::State::frozen;
    if (activity_ == Activity::waiting || is_frozen) return kNever;
    const bool runs_no_code = activity_ == Activity::paused || first_pid_ == 0;
    return Clock::now() + (runs_no_code && cgroup_ ? kIdleSampleInterval : kSampleInterval);
  }

  void obey(const wire::Frame& frame) {
    if (frame.is<Arm>()) return arm(frame.as<Arm>());
    if (frame.is<QueryMemory>()) {
      return gate_.send(MemoryInUse{meter_ != nullptr ? meter_->memory_in_use() : 0});
    }
    sample();
    if (!frame.is<Measure>()) return adopt(frame.as<SetBudget>().budget);
    if (usage_.breach == Breach::none) gate_.send(Measured{usage_});
  }

  void arm(const Arm& order) {
    first_pid_ = tree_->first_pid().value_or(order.first_pid);
    if (!cgroup_) meter_ = &watchdog_.emplace(first_pid_, order.holders, watchdog_limit());
    adopt({.activity = Activity::waiting});
    gate_.send(Armed{});
  }

  // No kernel holds the sandbox back while an overrun is dealt with.
  std::uint64_t watchdog_limit() const { return plan_.memory_bytes + 4 * plan_.headroom_bytes; }

  void adopt(const Budget& budget) {
    overrun_ = Breach::none;
    if (budget.activity != Activity::paused) {
      freezer_.reset();
      freeze_at_ = kNever;
    } else if (activity_ != Activity::paused) {
      freeze_at_ = Clock::now() + kFreezeAfter;
    }
    if (budget.restarts_peak) {
      meter_->restart_peak();
      usage_.peak_memory_bytes = 0;
    }
    activity_ = budget.activity;
    deadline_ =
        activity_ == Activity::waiting ? kNever : Clock::now() + milliseconds(budget.wall_ms);
    cpu_limit_ms_ = budget.cpu_ms;
    if (cpu_limit_ms_ != 0) usage_.cpu_ms = 0;
    cpu_at_start_ = cpu_limit_ms_ != 0 ? std::optional(last_cpu_) : std::nullopt;
  }

  void sample() {
    if (meter_ == nullptr) {
      if (!memory_room_in(plan_.cgroups.container).lets_grow(0)) make_way();
      return;
    }
    const Reading reading = meter_->read();
    if (!cgroup_) check_container(reading.memory_bytes);
    usage_.peak_memory_bytes = std::max(usage_.peak_memory_bytes, reading.memory_bytes);
    check_memory(reading);
    last_cpu_ = reading.cpu;
    if (!cpu_at_start_ || reading.cpu < *cpu_at_start_) return;
    const auto used = std::chrono::duration_cast<milliseconds>(reading.cpu - *cpu_at_start_);
    usage_.cpu_ms = std::max<std::uint64_t>(usage_.cpu_ms, used.count());
  }

  // Only a sandbox that is growing is stopped, so one script's greed spares the scripts beside it.
  void check_container(std::uint64_t bytes) {
    if (bytes <= granted_bytes_ + kGrowthStep) {
      granted_bytes_ = std::min(granted_bytes_, bytes);
    } else if (memory_room_in(plan_.cgroups.container).lets_grow(bytes)) {
      granted_bytes_ = bytes;
    } else {
      make_way();
    }
  }

  void make_way() {
    usage_.was_crowded_out = true;
    note(Breach::memory);
  }

  void check_cpu() {
    if (usage_.cpu_ms <= cpu_limit_ms_) return;
    const bool has_grace = plan_.headroom_bytes > 0 && activity_ == Activity::working &&
                           milliseconds(usage_.cpu_ms - cpu_limit_ms_) < kOverrunGrace;
    has_grace ? report(Breach::cpu) : note(Breach::cpu);
  }

  void check_memory(const Reading& reading) {
    const bool has_kill = std::exchange(memory_kills_, reading.memory_kills) < reading.memory_kills;
    if (reading.out_of_memory || (has_kill && plan_.headroom_bytes == 0)) note(Breach::memory);
    if (plan_.headroom_bytes == 0) return;
    // A reading counts cached files too, and is the cheaper of the two.
    const bool is_over =
        reading.memory_bytes > plan_.memory_bytes && meter_->memory_in_use() > plan_.memory_bytes;
    const bool was_over = over_since_ != kNever;
    over_since_ = is_over ? std::min(over_since_, Clock::now()) : kNever;
    // Between vfork and exec the watchdog sees one address space twice.
    if (has_kill || (is_over && (cgroup_ || was_over))) report(Breach::memory);
    if (is_over && Clock::now() - over_since_ > kOverrunGrace) note(Breach::memory);
  }

  // Once for each budget, unless memory follows CPU.
  void report(Breach breach) {
    if (overrun_ == breach || overrun_ == Breach::memory) return;
    overrun_ = breach;
    gate_.offer(Overrun{breach});
  }

  // The first cause wins.
  void note(Breach breach) {
    if (usage_.breach == Breach::none) usage_.breach = breach;
  }

  Plan plan_;
  Channel& gate_;
  Fd signals_;
  // In this order, so that the processes are released, and then go before their cgroup.
  std::optional<Cgroup> cgroup_;
  std::unique_ptr<ProcessTree> tree_;
  std::optional<Freezer> freezer_;
  std::optional<Watchdog> watchdog_;
  Meter* meter_;
  pid_t first_pid_ = 0;
  Activity activity_ = Activity::working;
  Clock::time_point deadline_;
  Clock::time_point freeze_at_ = kNever;
  std::optional<std::chrono::microseconds> cpu_at_start_;
  std::chrono::microseconds last_cpu_{0};
  std::uint64_t cpu_limit_ms_ = 0;
  std::uint64_t memory_kills_ = 0;
  // The size up to which the sandbox grew while its container had room.
  std::uint64_t granted_bytes_ = 0;
  Clock::time_point over_since_ = kNever;
  Breach overrun_ = Breach::none;
  Usage usage_;
};

}  // namespace
}  // namespace importgate::keeper

int main() {
  using namespace importgate;
  signal(SIGPIPE, SIG_IGN);
  // Run from a descriptor, we would be listed under its number.
  prctl(PR_SET_NAME, "sandbox-keeper");
  try {
    Channel gate{Fd(STDIN_FILENO)};
    const Usage usage = keeper::Keeper(gate.receive().as<keeper::Plan>(), gate).keep();
    gate.send(keeper::Ended{usage});
    return 0;
  } catch (const ChannelClosed&) {
    return 0;
  } catch (const std::exception& error) {
    dprintf(STDERR_FILENO, "%s\n", error.what());
    return 1;
  }
}
