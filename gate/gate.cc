#include "gate/gate.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/value.hpp>

#include "analyzer/source/source_text.h"
#include "gate/admit.h"
#include "gate/digest.h"
#include "gate/guard.h"
#include "gate/result_json.h"
#include "gate/runtime/node_runtime.h"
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

Isolation floor_of(const Request& request, const Terms& terms) {
  return std::max(terms.floor, request.minimum_isolation.value_or(terms.floor));
}

std::vector<Policy> policies_of(const Request& request, const Terms& terms) {
  std::vector<Policy> policies{terms.policy};
  if (request.policy) policies.push_back(*request.policy);
  return policies;
}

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

Record new_record(const Policy& policy, const Limits& limits) {
  return {.id = random_id(),
          .policy_sha256 = json_digest(policy.to_json()),
          .limits = limits,
          .started_at = std::chrono::system_clock::now()};
}

Gate::Gate(std::string python) : python_(std::move(python)), cgroups_(find_cgroup_home()) {}

const Runtime& Gate::runtime(Language language) {
  const std::lock_guard lock(runtime_mutex_);
  if (!runtimes_.contains(language)) {
    runtimes_[language] = language == Language::python ? find_python(python_) : find_node();
  }
  return runtimes_[language];
}

Result Gate::run(Request request, const Terms& terms, const RunControl& control) {
  return answer(request, terms, &control);
}

Result Gate::check(Request request, const Terms& terms) {
  return answer(request, terms, nullptr);
}

Result Gate::answer(Request& request, const Terms& terms, const RunControl* control) {
  Result result{.record = new_record(terms.policy, request.limits)};
  result.record.request = request_digest(request, floor_of(request, terms));
  result.record.script_sha256 = sha256(request.script.bytes);
  try {
    admit(request);
    const CheckContext context = context_of(request, [this](std::string_view name) {
      return has_python_package(runtime(Language::python), name);
    });
    {
      const Stopwatch stopwatch(result.record.scan_time);
      result.report = scan_request(request, policies_of(request, terms), context);
    }
    refuse_unless_allowed(*result.report);
    if (control != nullptr) execute(request, context, terms, *control, result);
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

void Gate::execute(const Request& request, const CheckContext& context, const Terms& terms,
                   const RunControl& control, Result& result) {
  const bool is_python = request.language == Language::python;
  std::vector<Policy> policies = policies_of(request, terms);
  std::erase_if(policies, [&](const Policy& policy) {
    return !is_python || policy.mode(Language::python) == Mode::none;
  });
  const bool is_restricted = !policies.empty();
  std::erase_if(policies, [](const Policy& policy) { return !policy.guard(); });
  // The interpreter gets the text that was scanned, not the bytes that it came from.
  const std::string& text = result.report->files.front().text;
  const File script{request.script.path, is_python ? python_file_bytes(SourceText(text)) : text};
  Job job{{&script}, request.artifact_paths, control.on_output};
  for (const File& input : request.inputs) job.files.push_back(&input);
  std::optional<Guard> guard;
  if (!policies.empty()) {
    job.on_question =
        std::bind_front(&Guard::answer, &guard.emplace(policies, context, *result.report));
  }

  std::optional<Sandbox> sandbox;
  Placement placement;
  {
    const Stopwatch stopwatch(result.record.start_up_time);
    const Runtime& chosen = runtime(request.language);
    SandboxSpec spec{chosen.filesystem, chosen.argv, chosen.environment,
                     request.limits,    cgroups_,    control.cancel_fd};
    spec.argv.push_back(fmt::format("{}/{}", guest::kWorkspace, script.path));
    if (is_restricted) spec.environment.emplace_back("IMPORTGATE_SOURCE_ONLY=1");
    if (guard) spec.environment.emplace_back("IMPORTGATE_GUARD=1");
    const Backend& backend = start_sandbox(floor_of(request, terms), terms.ceiling, spec, sandbox);
    placement = {backend.isolation, std::string(backend.name), cgroups_.mechanism, chosen.name,
                 chosen.version};
  }
  const Stopwatch stopwatch(result.record.run_time);
  result.outcome = sandbox->run(job);
  result.record.placement = std::move(placement);
  if (guard) result.record.seen = guard->seen();
}

}  // namespace importgate
