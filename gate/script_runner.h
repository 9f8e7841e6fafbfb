// Runs a script that has passed the scan: once, or once for each input of a batch.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "analyzer/check.h"
#include "gate/gate.h"

namespace importgate {

// All that it is given outlives it.
class ScriptRunner {
 public:
  // `spec` is for a cold start, on no backend yet.
  ScriptRunner(Gate& gate, const Request& request, const Report& report,
               const CheckContext& context, const Terms& terms, const RunControl& control,
               SandboxSpec spec);
  ScriptRunner(const ScriptRunner&) = delete;
  ScriptRunner& operator=(const ScriptRunner&) = delete;
  ~ScriptRunner() { dispose(); }

  // Fills in the record too.
  OrNotStarted<Outcome> run(const Invocation& invocation, Record& record);

 private:
  // False if no pool has a sandbox for the script.
  bool find_warm_sandbox();
  // Throws as Backend::start does.
  Placed start_cold();
  OrNotStarted<Outcome> run_in_sandbox(const Invocation& invocation, Record& record);
  void dispose();

  Gate& gate_;
  const Request& request_;
  const Report& report_;
  const CheckContext& context_;
  const Terms& terms_;
  const RunControl& control_;
  SandboxSpec spec_;
  const File script_;
  // By path, the inputs that the interpreter cannot read as they came.
  std::map<std::string, File> translated_;
  // Nothing if the script must start cold.
  std::optional<Preload> preload_;
  std::optional<Placed> placed_;
};

// Puts what came of a run into its result, and dates its end.
void conclude(OrNotStarted<Outcome> ran, Result& result);

}  // namespace importgate
