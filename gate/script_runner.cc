#include "gate/script_runner.h"

#include "analyzer/languages/front_ends.h"
#include "gate/services/guard_service.h"
#include "gate/services/host_functions.h"
#include "gate/services/proxy.h"
#include "gate/stopwatch.h"

namespace importgate {

ScriptRunner::ScriptRunner(Gate& gate, const Request& request, const Report& report,
                           const CheckContext& context, const Terms& terms,
                           const RunControl& control, SandboxSpec spec)
    : gate_(gate),
      request_(request),
      report_(report),
      context_(context),
      terms_(terms),
      control_(control),
      spec_(std::move(spec)),
      // The interpreter gets the text that was scanned, not the bytes that the text came from.
      script_{request.script.path, front_end_for(request.language, request.script.path)
                                       .encode_file(SourceText(report.files.front().text))} {
  for (const FileReport& file : std::span(report.files).subspan(1)) {
    const FrontEnd& front_end = front_end_for(request.language, file.path);
    if (front_end.delivery != Delivery::translated) continue;
    translated_.emplace(file.path, File{file.path, front_end.encode_file(SourceText(file.text))});
  }
  if (gate.placer().has_pools() || request.is_batch()) {
    preload_ = driver_of(request.language).preload_for(request, report, *spec_.runtime->packages);
  }
}

void ScriptRunner::dispose() {
  if (placed_) gate_.placer().dispose_of(std::move(placed_->sandbox));
  placed_.reset();
}

bool ScriptRunner::find_warm_sandbox() {
  if (!preload_ || control_.starts_cold || !spec_.interpreter.variables.empty()) return false;
  SandboxSpec wanted = spec_;
  wanted.interpreter.preload = preload_;
  // Every input of a batch would load a package that is missing, on its own clock.
  const std::size_t least_packages = request_.is_batch() ? preload_->packages.size() : 0;
  placed_ = gate_.placer().warm(std::move(wanted), tiers_of(request_, terms_), control_.cancel_fd,
                                least_packages);
  return placed_.has_value();
}

Placed ScriptRunner::start_cold() {
  const TierRange tiers = tiers_of(request_, terms_);
  if (request_.is_batch() && preload_ && !preload_->packages.empty()) {
    SandboxSpec spec = spec_;
    spec.interpreter.preload.emplace(*preload_).serves_batch = true;
    auto placed = gate_.start_cold(std::move(spec), report_, tiers, control_.cancel_fd);
    const auto* failure = std::get_if<NotStarted>(&placed);
    if (failure == nullptr || !failure->refusal) return value_or_raise(std::move(placed));
    // A package prints or fails as it loads, which each input must then see for itself.
    preload_->packages.clear();
  }
  return value_or_raise(gate_.start_cold(spec_, report_, tiers, control_.cancel_fd));
}

OrNotStarted<Outcome> ScriptRunner::run_in_sandbox(const Invocation& invocation, Record& record) {
  Job job{{&script_}, request_.artifact_paths, control_.on_output, {}, &invocation};
  std::optional<Guard> guard;
  std::optional<HostFunctions> functions;
  std::optional<Proxy> proxy;
  const auto prepared = before_start([&] {
    for (const File& input : request_.inputs) {
      const auto translation = translated_.find(input.path);
      job.files.push_back(translation == translated_.end() ? &input : &translation->second);
    }
    if (auto policies = guarding_policies(request_, terms_); !policies.empty()) {
      guard.emplace(std::move(policies), context_).expect(report_);
      job.services.push_back(guard_service(*guard));
    }
    serve_functions(job, functions, control_.functions, terms_.grant_limits);
    if (auto grants = grants_of(request_, terms_)) {
      job.streams.connections =
          &proxy.emplace(std::move(*grants), terms_.grant_limits, gate_.network());
    }
    const Stopwatch stopwatch(record.start_up_time);
    // A file that stands in for a module could be hidden by those that the server loads.
    if (request_.is_batch()) placed_->sandbox.prepare_for_input(preload_.has_value());
    return std::monostate();
  });
  if (const auto* not_started = std::get_if<NotStarted>(&prepared)) return *not_started;

  auto ran = timed(record.run_time, [&] { return placed_->sandbox.run(job, request_.limits); });
  if (std::holds_alternative<NotStarted>(ran)) return ran;
  record.placement = placed_->placement;
  if (guard) record.seen = guard->take_seen();
  if (functions) record.calls = functions->finish();
  if (proxy) {
    proxy->stop();
    record.network = proxy->take_log();
  }
  // What is left of its connections must not reach the next input.
  if (!record.network.uses.empty()) dispose();
  return ran;
}

OrNotStarted<Outcome> ScriptRunner::run(const Invocation& invocation, Record& record) {
  // The last input's sandbox may be spoilt, and then a waiting sandbox may have died.
  for (int tries = placed_ ? 2 : 1; tries > 0; --tries) {
    const auto is_warm = before_start([&] {
      const Stopwatch stopwatch(record.start_up_time);
      if (placed_ && !placed_->sandbox.is_destroyed()) return true;
      dispose();
      if (!find_warm_sandbox()) return false;
      gate_.keep_bytecode(placed_->sandbox.spec(), report_, placed_->placement, control_.cancel_fd);
      return true;
    });
    if (const auto* not_started = std::get_if<NotStarted>(&is_warm)) return *not_started;
    if (!std::get<bool>(is_warm)) break;
    auto ran = run_in_sandbox(invocation, record);
    const auto* not_started = std::get_if<NotStarted>(&ran);
    if (not_started == nullptr || !not_started->refusal) return ran;
    // If the request is at fault, a cold sandbox will refuse in the same way.
    dispose();
    record.start_up_time += std::exchange(record.run_time, {});
  }
  const auto started = before_start([&] {
    const Stopwatch stopwatch(record.start_up_time);
    placed_ = start_cold();
    return std::monostate();
  });
  if (const auto* not_started = std::get_if<NotStarted>(&started)) return *not_started;
  return run_in_sandbox(invocation, record);
}

void conclude(OrNotStarted<Outcome> ran, Result& result) {
  if (auto* outcome = std::get_if<Outcome>(&ran)) {
    result.outcome = std::move(*outcome);
  } else {
    result.refusal = std::get<NotStarted>(ran).refusal;
    if (!result.refusal) result.outcome.status = Status::cancelled;
  }
  result.record.finished_at = std::chrono::system_clock::now();
}

}  // namespace importgate
