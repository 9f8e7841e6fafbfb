#include "gate/gate.h"

#include <csignal>

#include "analyzer/languages/front_ends.h"
#include "gate/admit.h"
#include "gate/digest.h"
#include "gate/result_json.h"
#include "gate/runtime/python_preload.h"
#include "gate/scan.h"
#include "gate/services/guard_service.h"
#include "gate/services/host_functions.h"
#include "gate/services/proxy.h"
#include "gate/stopwatch.h"
#include "gate/variables.h"

namespace importgate {
namespace {

TierRange tiers_of(const Request& request, const Terms& terms) {
  return {floor_of(request, terms), terms.ceiling};
}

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

Gate::Gate(std::string python, const RuntimeCache& cache, bool has_commands)
    : runtimes_({std::move(python), cache, has_commands}), fonts_(cache) {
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
      .interpreter = {.use = use,
                      .script_path = use == Use::run ? request.script.path : "",
                      .imports_only_source = !restricting_policies(request, terms).empty(),
                      .is_guarded = !guarding_policies(request, terms).empty(),
                      .variables = start_up_variables(request),
                      .proxy = grants ? std::optional(network_.access_for(*grants)) : std::nullopt,
                      .installs_packages =
                          grants && use == Use::session && allows_shell(request, terms)},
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
  const RuntimeSource runtime_of_request = [&] {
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
  const auto note = [&](const NotStarted& not_started) {
    result.refusal = not_started.refusal;
    if (!not_started.refusal) result.outcome.status = Status::cancelled;
  };
  if (const auto* not_started = std::get_if<NotStarted>(&scanned)) {
    note(*not_started);
  } else if (control != nullptr) {
    auto ran = execute(request, std::get<CheckContext>(scanned), runtime_of_request, terms,
                       *control, result);
    auto* outcome = std::get_if<Outcome>(&ran);
    outcome != nullptr ? void(result.outcome = std::move(*outcome))
                       : note(std::get<NotStarted>(ran));
  }
  result.record.finished_at = std::chrono::system_clock::now();
  return result;
}

OrNotStarted<Outcome> Gate::execute(const Request& request, const CheckContext& context,
                                    const RuntimeSource& runtime_of_request, const Terms& terms,
                                    const RunControl& control, Result& result) {
  const Report& report = *result.report;
  Record& record = result.record;
  const TierRange tiers = tiers_of(request, terms);
  File script{request.script.path};
  Job job{{&script}, request.artifact_paths, control.on_output, {}, &request.invocation};
  std::optional<Guard> guard;
  std::optional<HostFunctions> functions;
  std::optional<Proxy> proxy;
  SandboxSpec spec;

  auto warm = before_start([&]() -> std::optional<Placed> {
    // The interpreter gets the text that was scanned, not the bytes that the text came from.
    script.bytes = front_end_for(request.language, script.path)
                       .encode_file(SourceText(report.files.front().text));
    for (const File& input : request.inputs) job.files.push_back(&input);
    if (auto policies = guarding_policies(request, terms); !policies.empty()) {
      guard.emplace(std::move(policies), context).expect(report);
      job.services.push_back(guard_service(*guard));
    }
    serve_functions(job, functions, control.functions, terms.grant_limits);
    if (auto grants = grants_of(request, terms)) {
      job.streams.connections = &proxy.emplace(std::move(*grants), terms.grant_limits, network_);
    }
    spec = spec_for(request, terms, Use::run, runtime_of_request());
    if (control.starts_cold || !placer_.has_pools() || !spec.interpreter.variables.empty()) {
      return std::nullopt;
    }
    const Stopwatch stopwatch(record.start_up_time);
    auto preload =
        driver_of(request.language).preload_for(request, report, *spec.runtime->packages);
    if (!preload) return std::nullopt;
    return placer_.warm(with_preload(spec, std::move(*preload)), tiers, control.cancel_fd);
  });
  if (const auto* not_started = std::get_if<NotStarted>(&warm)) return *not_started;

  const auto run_in = [&](Placed& placed) {
    auto ran = timed(record.run_time, [&] { return placed.sandbox.run(job, request.limits); });
    if (std::holds_alternative<Outcome>(ran)) {
      record.placement = std::move(placed.placement);
      if (guard) record.seen = guard->take_seen();
      if (functions) record.calls = functions->finish();
      if (proxy) {
        proxy->stop();
        record.network = proxy->take_log();
      }
    }
    placer_.dispose_of(std::move(placed.sandbox));
    return ran;
  };
  if (auto& placed = std::get<std::optional<Placed>>(warm)) {
    auto ran = run_in(*placed);
    const auto* not_started = std::get_if<NotStarted>(&ran);
    if (not_started == nullptr || !not_started->refusal) return ran;
    // The sandbox died while it waited, or a cold sandbox will refuse in the same way.
    record.start_up_time += std::exchange(record.run_time, {});
  }
  auto cold =
      timed(record.start_up_time, [&] { return placer_.cold(spec, tiers, control.cancel_fd); });
  if (const auto* not_started = std::get_if<NotStarted>(&cold)) return *not_started;
  return run_in(std::get<Placed>(cold));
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
