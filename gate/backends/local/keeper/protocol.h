// What the gate and the keeper say to each other.
//
// The keeper is a process on the host, one for each sandbox. It starts the sandbox, holds the
// sandbox to its budget, and clears it away. The keeper outlives the gate, so it does all this even
// if the gate is stopped or killed.
//
//   gate                       keeper
//   Plan                ->     makes the cgroup, starts the sandbox or has a template fork it
//   Arm                 ->     readies the meter; the sandbox is now waiting
//                       <-     Armed
//   SetBudget           ->
//   Measure             ->
//                       <-     Measured, unless a limit has been reached
//   QueryMemory         ->
//                       <-     MemoryInUse
//                       <-     Overrun, at any time, for a plan with headroom
//   (end of stream)     ->     kills the sandbox, removes the cgroup
//                       <-     Ended, at any time
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "gate/sandbox/budget.h"

namespace importgate::keeper {

// The keeper's descriptors: its channel to the gate, the diagnostics socket (1 and 2), its own
// program, and then the sandbox's, which it passes on numbered from 0.
inline constexpr int kProgramFd = 3;
inline constexpr int kFirstSandboxFd = 4;

// Where, in a mount namespace of its own, root puts what the sandbox's user could not reach. It is
// a folder that every machine has, and that neither bubblewrap nor any runtime needs.
inline constexpr const char* kStage = "/sys";

// The folders below which a sandbox's cgroup is made. Under v2 all three are the same.
struct CgroupHome {
  LimitMechanism mechanism = LimitMechanism::watchdog;
  std::string memory;
  std::string pids;
  std::string cpu;
  // A cgroup around the gate, whose memory the watchdog keeps from running out. May be empty.
  std::string container;
  static auto fields(auto& m) {
    return std::tie(m.mechanism, m.memory, m.pids, m.cpu, m.container);
  }
};

// What makes the sandbox's first process.
enum class Origin : std::uint8_t {
  command,
  // The sandbox's fourth descriptor is the template's socket.
  template_process,
};

struct Plan {
  static constexpr std::uint32_t kType = 1;
  Origin origin = Origin::command;
  std::vector<std::string> argv;
  // Entry n appears at kStage/n.
  std::vector<std::string> staged_paths;
  CgroupHome cgroups;
  std::uint64_t memory_bytes = 0;
  // With headroom, a sandbox that passes its memory or CPU limit is not ended at once: the gate is
  // told, and has a moment to stop the cause. The sandbox may use this much more meanwhile.
  std::uint64_t headroom_bytes = 0;
  // The most tasks that the sandbox may have on the host.
  std::uint64_t host_tasks = 0;

  // LocalInstance sets the rest.
  std::uint64_t fd_count = 0;
  // The gate chooses the name, so that it can remove the cgroup of a keeper that was killed.
  std::string cgroup_name;
  std::uint64_t start_up_ms = 0;
  static auto fields(auto& m) {
    return std::tie(m.origin, m.argv, m.staged_paths, m.cgroups, m.memory_bytes, m.headroom_bytes,
                    m.host_tasks, m.fd_count, m.cgroup_name, m.start_up_ms);
  }
};

// Where a sandbox holds memory that no process is charged for. The watchdog adds it up.
struct MemoryHolders {
  // Mounts of the host's kernel, as the sandbox sees them.
  std::vector<std::string> tmpfs_paths;
  // The start of the name of a memfd that the sandbox must have, if not empty.
  std::string memfd_name;
  static auto fields(auto& m) { return std::tie(m.tmpfs_paths, m.memfd_name); }
};

struct Arm {
  static constexpr std::uint32_t kType = 2;
  // The first process of a command's PID namespace, as the host numbers it.
  int first_pid = 0;
  MemoryHolders holders;
  static auto fields(auto& m) { return std::tie(m.first_pid, m.holders); }
};

struct Armed {
  static constexpr std::uint32_t kType = 3;
  static auto fields(auto& /*m*/) { return std::tie(); }
};

struct SetBudget {
  static constexpr std::uint32_t kType = 4;
  Budget budget;
  static auto fields(auto& m) { return std::tie(m.budget); }
};

struct Ended {
  static constexpr std::uint32_t kType = 5;
  Usage usage;
  static auto fields(auto& m) { return std::tie(m.usage); }
};

struct Measure {
  static constexpr std::uint32_t kType = 6;
  static auto fields(auto& /*m*/) { return std::tie(); }
};

struct Measured {
  static constexpr std::uint32_t kType = 7;
  Usage usage;
  static auto fields(auto& m) { return std::tie(m.usage); }
};

struct Overrun {
  static constexpr std::uint32_t kType = 10;
  Breach breach = Breach::none;
  static auto fields(auto& m) { return std::tie(m.breach); }
};

struct QueryMemory {
  static constexpr std::uint32_t kType = 8;
  static auto fields(auto& /*m*/) { return std::tie(); }
};

struct MemoryInUse {
  static constexpr std::uint32_t kType = 9;
  std::uint64_t bytes = 0;
  static auto fields(auto& m) { return std::tie(m.bytes); }
};

}  // namespace importgate::keeper
