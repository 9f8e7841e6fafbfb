#include "gate/gate.h"

#include <csignal>

#include "gate/admit.h"
#include "gate/batch.h"
#include "gate/digest.h"
#include "gate/result_json.h"
#include "gate/runtime/python_preload.h"
#include "gate/scan.h"
#include "gate/script_runner.h"
#include "gate/stopwatch.h"
#include "gate/variables.h"

namespace importgate {
namespace {

std::vector<std::string> start_up_variables(const Request& request) {
  Invocation early{.variables = request.invocation.variables};
  std::erase_if(early.variables,
                [](const auto& entry) { return !is_read_at_start_up(entry.first); });
  return early.environment();
}

SandboxSpec with_preload(SandboxSpec spec, Preload preload) {
  spec.interpreter.preload = std::move(preload);
  return spec;
}

}  // namespace

Record new_record(const DigestedPolicy& policy, const Limits& limits) {
  return {.id = random_id(),
          .policy_sha256 = policy.sha256(),
          .limits = limits,
          .started_at = std::chrono::system_clock::now()};
}

Gate::Gate(const RuntimeOptions& options, const std::string& container_cgroup)
    : runtimes_(options), fonts_(options.cache), placer_(container_cgroup) {
  // If our parent ignored this signal, no child could be waited for.
  std::signal(SIGCHLD, SIG_DFL);
}

SandboxSpec Gate::spec_for(const Request& request, const Terms& terms, Use use,
                           std::shared_ptr<const Runtime> found) {
  const auto grants = grants_of(request, terms);
  return {
      .owner = terms.owner,
      .runtime = std::move(found),
      .runtime_service = &fonts_,
      .interpreter =
          InterpreterOptions{
              .use = use,
              .script_path = use == Use::run ? request.script.path : "",
              .imports_only_source = !restricting_policies(request, terms).empty(),
              .is_guarded = !guarding_policies(request, terms).empty(),
              .variables = start_up_variables(request),
              .proxy = grants ? std::optional(network_.access_for(*grants)) : std::nullopt,
              .installs_packages = grants && use == Use::session && allows_shell(request, terms)},
      .memory_bytes = request.limits.memory_bytes,
      .processes = request.limits.processes,
      .disk_bytes = request.limits.disk_bytes,
      .mounts = find_sources(terms.mounts)};
}

Result Gate::run(Request request, const Terms& terms, const RunControl& control) {
  Record record = new_record(terms.policy, request.limits);
  record.script_sha256 = sha256(request.script.bytes);
  try {
    // Before the digest, which reads every file.
    check_input_size(request);
    record.request = request_digest(request, floor_of(request, terms));
    admit(request);
  } catch (const Refusal& refusal) {
    if (std::get<std::string>(record.request).empty()) {
      for (File& input : request.inputs) input.stream = nullptr;
      record.request = request_digest(request, floor_of(request, terms));
    }
    record.finished_at = std::chrono::system_clock::now();
    return {.refusal = refusal, .record = std::move(record)};
  }
  return answer(request, terms, &control, std::move(record));
}

Result Gate::answer(const Request& request, const Terms& terms, const RunControl* control,
                    Record record) {
  Result result{.record = std::move(record)};
  const int cancel_fd = control != nullptr ? control->cancel_fd : -1;
  std::shared_ptr<const Runtime> found;
  // One for the whole of a request, which is found only if it is needed.
  const auto runtime_of_request = [&] {
    if (!found) found = runtime(request.language, cancel_fd);
    return found;
  };
  const auto scanned = before_start([&] {
    CheckContext context = context_of(request, [&](std::string_view name) {
      return runtime_of_request()->packages->contains(name);
    });
    {
      const Stopwatch stopwatch(result.record.scan_time);
      result.report = scan_request(request, policies_of(request, terms), context);
    }
    refuse_unless_allowed(*result.report);
    return context;
  });
  std::optional<ScriptRunner> runner;
  const auto prepared = before_start([&] {
    const auto* context = std::get_if<CheckContext>(&scanned);
    if (context == nullptr) std::get<NotStarted>(scanned).raise();
    if (control == nullptr) return false;
    runner.emplace(*this, request, *result.report, *context, terms, *control,
                   spec_for(request, terms, Use::run, runtime_of_request()));
    return true;
  });
  if (const auto* not_started = std::get_if<NotStarted>(&prepared)) {
    conclude(*not_started, result);
  } else if (runner && request.is_batch()) {
    run_batch(*runner, request, *control, result);
  } else if (runner) {
    conclude(runner->run(request.invocation, result.record), result);
  }
  runner.reset();
  result.record.finished_at = std::chrono::system_clock::now();
  return result;
}

bool Gate::fill_bytecode(const SandboxSpec& spec, const Report& report,
                         const std::vector<std::string>& preloaded, TierRange tiers,
                         int cancel_fd) {
  return bytecode_.fill(spec, report, preloaded, [&](SandboxSpec compiler) {
    // The folder may just have been made.
    compiler.runtime = runtime(compiler.runtime->language, cancel_fd);
    return value_or_raise(placer_.cold(std::move(compiler), tiers, cancel_fd)).sandbox;
  });
}

void Gate::keep_bytecode(const SandboxSpec& spec, const Report& report, const Placement& placement,
                         int cancel_fd) {
  fill_bytecode(spec, report, placement.pool.value_or(PoolOrigin()).preloaded,
                {placement.isolation, placement.isolation}, cancel_fd);
}

OrNotStarted<Placed> Gate::start_cold(SandboxSpec spec, const Report& report, TierRange tiers,
                                      int cancel_fd) {
  return before_start([&] {
    if (fill_bytecode(spec, report, {}, tiers, cancel_fd)) {
      spec.runtime = runtime(spec.runtime->language, cancel_fd);
    }
    return value_or_raise(placer_.cold(spec, tiers, cancel_fd));
  });
}

std::optional<Placed> Gate::warm_sandbox_for(const Sandbox& unused, const Request& cell,
                                             const Report& report, int cancel_fd) {
  SandboxSpec spec = unused.spec();
  spec.runtime = runtime(cell.language, cancel_fd);
  auto preload = driver_of(cell.language).preload_for(cell, report, *spec.runtime->packages);
  if (!preload || preload->packages.empty()) return std::nullopt;
  const Isolation tier = spec.backend->isolation();
  return placer_.warm(with_preload(std::move(spec), std::move(*preload)), {tier, tier}, cancel_fd,
                      1);
}

OrNotStarted<Placed> Gate::start_session(const Request& settings, const Terms& terms,
                                         int cancel_fd) {
  return before_start([&] {
    const SandboxSpec spec =
        spec_for(settings, terms, Use::session, runtime(settings.language, cancel_fd));
    const TierRange tiers = tiers_of(settings, terms);
    auto warm = placer_.warm(with_preload(spec, {}), tiers, cancel_fd);
    if (warm && !warm->sandbox.has_died()) return std::move(*warm);
    return value_or_raise(placer_.cold(spec, tiers, cancel_fd));
  });
}

void Gate::expect(const Terms& terms, const Limits& limits) {
  if (!placer_.has_pools()) return;
  const Request usual{.limits = limits};
  const SandboxSpec spec = spec_for(usual, terms, Use::run, runtime(usual.language));
  for (Preload preload :
       {likely_python_preload(terms.policy, *spec.runtime->packages), Preload()}) {
    placer_.pin(with_preload(spec, std::move(preload)), tiers_of(usual, terms));
  }
}

}  // namespace importgate
