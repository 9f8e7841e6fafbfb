// request -> admit -> scan -> sandbox -> result and record
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "analyzer/check.h"
#include "gate/network/host_network.h"
#include "gate/placer.h"
#include "gate/request.h"
#include "gate/result.h"
#include "gate/runtime/runtimes.h"
#include "gate/services/bytecode_cache.h"
#include "gate/services/font_cache.h"
#include "gate/services/function_caller.h"
#include "gate/terms.h"

namespace importgate {

inline constexpr const char* kDefaultPython = "python3";

struct RunControl {
  OutputListener on_output;
  // Once this descriptor is readable, the run is cancelled.
  int cancel_fd = -1;
  // The run neither takes from a pool nor makes a pool.
  bool starts_cold = false;
  // Needed if the request names functions.
  FunctionCaller* functions = nullptr;
  // Once a batch has taken so long, it starts no further input.
  std::chrono::milliseconds batch_time = kMaxTimeout;
};

// A record with its id, its policy and its start.
Record new_record(const DigestedPolicy& policy, const Limits& limits);

// Safe to share between threads.
class Gate {
 public:
  // Given the folder of a cgroup that holds this process, it stops sandboxes before that cgroup's
  // memory runs out.
  explicit Gate(const RuntimeOptions& options, const std::string& container_cgroup = {});

  // Runs the script at most once, and never outside a sandbox that meets the floor. A refusal is a
  // result, not an exception.
  Result run(Request request, const Terms& terms, const RunControl& control = {});

  // What `run` does once it has admitted the request and begun its record. Without `control`, it
  // stops after the scan.
  Result answer(const Request& request, const Terms& terms, const RunControl* control,
                Record record);

  // The cheapest sandbox that meets the floor, ready for a session's first cell. Once `cancel_fd`
  // is readable, each call of the sandbox is cancelled.
  OrNotStarted<Placed> start_session(const Request& settings, const Terms& terms, int cancel_fd);

  // A session's sandbox with packages that its first cell imports, if a pool has one.
  std::optional<Placed> warm_sandbox_for(const Sandbox& unused, const Request& cell,
                                         const Report& report, int cancel_fd);

  // As Placer::cold, once there is bytecode for the report's imports.
  OrNotStarted<Placed> start_cold(SandboxSpec spec, const Report& report, TierRange tiers,
                                  int cancel_fd);
  // For a sandbox that has started. Throws Interrupted.
  void keep_bytecode(const SandboxSpec& spec, const Report& report, const Placement& placement,
                     int cancel_fd);

  // Has the pools ready for Python scripts on these terms.
  void expect(const Terms& terms, const Limits& limits);

  // As Runtimes::get.
  std::shared_ptr<const Runtime> runtime(Language language, int cancel_fd = -1) {
    return runtimes_.get(language, cancel_fd);
  }
  Placer& placer() { return placer_; }
  HostNetwork& network() { return network_; }

 private:
  // For a cold start, on no backend yet.
  SandboxSpec spec_for(const Request& request, const Terms& terms, Use use,
                       std::shared_ptr<const Runtime> found);
  bool fill_bytecode(const SandboxSpec& spec, const Report& report,
                     const std::vector<std::string>& preloaded, TierRange tiers, int cancel_fd);

  Runtimes runtimes_;
  FontCache fonts_;
  BytecodeCache bytecode_;
  HostNetwork network_;
  // After the services, which its pools use.
  Placer placer_;
};

}  // namespace importgate
