// What a sandbox may use, and what it has used. The keeper shares these types.
#pragma once

#include <cstdint>
#include <tuple>

namespace importgate {

enum class LimitMechanism : std::uint8_t { watchdog, cgroup_v1, cgroup_v2 };

enum class Activity : std::uint8_t {
  working,
  // A session between two calls: nothing in it should run.
  paused,
  // It has had no script, so it is neither metered nor given a deadline.
  waiting,
};

struct Budget {
  // From now until the sandbox is destroyed.
  std::uint64_t wall_ms = 0;
  // CPU time is counted only while this is not 0: moving files is not the script's work.
  std::uint64_t cpu_ms = 0;
  Activity activity = Activity::working;
  // The peak of memory is counted from now, as for a batch's next input.
  bool restarts_peak = false;
  static auto fields(auto& m) { return std::tie(m.wall_ms, m.cpu_ms, m.activity, m.restarts_peak); }
};

enum class Breach : std::uint8_t { none, deadline, cpu, memory };

struct Usage {
  Breach breach = Breach::none;
  // Under the latest budget that counted CPU time.
  std::uint64_t cpu_ms = 0;
  std::uint64_t peak_memory_bytes = 0;
  // The breach was of the memory of the gate's container, and not of the sandbox's own limit.
  bool was_crowded_out = false;
  static auto fields(auto& m) {
    return std::tie(m.breach, m.cpu_ms, m.peak_memory_bytes, m.was_crowded_out);
  }
};

}  // namespace importgate
