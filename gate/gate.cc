#include "gate/gate.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/value.hpp>

#include "analyzer/source/source_text.h"
#include "gate/admit.h"
#include "gate/digest.h"
#include "gate/result_json.h"
#include "gate/runtime/python_runtime.h"
#include "gate/sandbox/cgroup_home.h"
#include "gate/sandbox/sandbox.h"
#include "gate/scan.h"

namespace importgate {
namespace {

using Reason = Refusal::Reason;

// Adds the time of its own life to a total.
class Stopwatch {
 public:
  explicit Stopwatch(std::chrono::microseconds& total) : total_(total) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { total_ += std::chrono::ceil<std::chrono::microseconds>(Clock::now() - start_); }

 private:
  std::chrono::microseconds& total_;
  Clock::time_point start_ = Clock::now();
};

// Starts the cheapest working backend that meets the floor. No script has been sent yet, so it is
// safe to try the next.
const Backend& start_sandbox(Isolation floor, Isolation ceiling, const SandboxSpec& spec,
                             std::optional<Sandbox>& sandbox) {
  std::optional<Refusal> first_refusal;
  for (const Backend& backend : kBackends) {
    if (backend.isolation < floor || backend.isolation > ceiling) continue;
    try {
      sandbox.emplace(backend, spec);
      return backend;
    } catch (const Refusal& refusal) {
      if (refusal.reason() != Reason::isolation) throw;
      if (!first_refusal) first_refusal = refusal;
    }
  }
  throw first_refusal.value_or(Refusal(
      Reason::isolation, fmt::format("no backend gives '{}' isolation: the strongest is '{}'",
                                     name_of(floor), name_of(kBackends.back().isolation))));
}

}  // namespace

Gate::Gate(GateOptions options) : options_(std::move(options)), cgroups_(find_cgroup_home()) {}

const Runtime& Gate::runtime() {
  const std::lock_guard lock(runtime_mutex_);
  if (!runtime_) runtime_ = find_python(options_.python);
  return *runtime_;
}

Result Gate::run(Request request, const RunControl& control) {
  const Isolation floor =
      std::max(options_.floor, request.minimum_isolation.value_or(options_.floor));
  Result result;
  result.record = {.id = random_id(),
                   .request_sha256 = request_digest(request, floor),
                   .policy_sha256 = json_digest(options_.policy.to_json()),
                   .limits = request.limits,
                   .started_at = std::chrono::system_clock::now()};
  try {
    admit(request);
    {
      const Stopwatch stopwatch(result.record.scan_time);
      result.report = scan_request(request, options_.policy, [this](std::string_view name) {
        return has_python_package(runtime(), name);
      });
    }
    refuse_unless_allowed(*result.report);
    execute(request, floor, control, result);
  } catch (const Refusal& refusal) {
    result.refusal = refusal;
  } catch (const Interrupted&) {
    result.outcome.status = Status::cancelled;
  } catch (const std::runtime_error& error) {
    // Sandbox::run throws nothing once the script may have started.
    result.refusal = Refusal(Reason::environment, error.what());
  }
  result.record.finished_at = std::chrono::system_clock::now();
  return result;
}

void Gate::execute(const Request& request, Isolation floor, const RunControl& control,
                   Result& result) {
  // The interpreter gets the text that was scanned, not the bytes that it came from.
  const File script{request.script.path,
                    python_file_bytes(SourceText(result.report->files.front().text))};
  std::vector<const File*> files{&script};
  for (const File& input : request.inputs) files.push_back(&input);

  std::optional<Sandbox> sandbox;
  Placement placement;
  {
    const Stopwatch stopwatch(result.record.start_up_time);
    const Runtime& chosen = runtime();
    SandboxSpec spec{chosen.filesystem, chosen.argv, chosen.environment,
                     request.limits,    cgroups_,    control.cancel_fd};
    spec.argv.push_back(fmt::format("{}/{}", guest::kWorkspace, script.path));
    if (options_.policy.mode(request.language) != Mode::none) {
      spec.environment.emplace_back("IMPORTGATE_SOURCE_ONLY=1");
    }
    const Backend& backend = start_sandbox(floor, options_.ceiling, spec, sandbox);
    placement = {backend.isolation, std::string(backend.name), cgroups_.mechanism, chosen.name,
                 chosen.version};
  }
  const Stopwatch stopwatch(result.record.run_time);
  result.outcome = sandbox->run(files, request.artifact_paths, control.on_output);
  result.record.placement = std::move(placement);
}

}  // namespace importgate
