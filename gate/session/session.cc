#include "gate/session/session.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/epoll.h>

#include <algorithm>

#include "analyzer/report/safe_text.h"
#include "analyzer/runnable_cell.h"
#include "gate/admit.h"
#include "gate/digest.h"
#include "gate/scan.h"
#include "gate/services/guard_service.h"
#include "gate/services/host_functions.h"
#include "gate/stopwatch.h"
#include "gate/units.h"

namespace importgate {
namespace {

using Reason = Refusal::Reason;
using std::chrono::milliseconds;

// Linux takes no longer argument.
constexpr std::size_t kMaxCommandBytes = 120 << 10;

// Any magic but `%matplotlib` may set a variable that a package reads, or install another version.
bool has_only_plain_python(const File& cell) {
  static const RE2 kHarmless("(?m)^%matplotlib inline\\s*$");
  std::string code = cell.bytes;
  RE2::GlobalReplace(&code, kHarmless, "");
  const auto python = runnable_cell(cell.path, code, SessionShell::none);
  const auto* text = std::get_if<std::string>(&python);
  return text != nullptr && *text == code;
}

// Readable once either is.
Fd either_of(int first, int second) {
  Fd both(checked(epoll_create1(EPOLL_CLOEXEC), "epoll_create"));
  for (const int fd : {first, second}) {
    epoll_event event{.events = EPOLLIN};
    if (fd >= 0) checked(epoll_ctl(both.get(), EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
  }
  return both;
}

}  // namespace

Session::Session(Gate& gate, Terms terms, SessionPlan plan)
    : gate_(gate),
      terms_(std::move(terms)),
      plan_(std::move(plan)),
      policies_(policies_of(plan_.settings, terms_)),
      modules_([this](std::string_view name) { return runtime_->packages->contains(name); },
               [this](const std::string& path) -> std::optional<std::string> {
                 Outcome found = sandbox_->read(path);
                 if (found.artifacts.empty()) return std::nullopt;
                 return std::move(found.artifacts.front().bytes);
               }) {
  check_limits(plan_.settings.limits);
  if (auto policies = guarding_policies(plan_.settings, terms_); !policies.empty()) {
    guard_.emplace(std::move(policies), modules_.context());
  }
  if (auto grants = grants_of(plan_.settings, terms_)) {
    proxy_.emplace(std::move(*grants), terms_.grant_limits, gate.network());
  }
  Placed placed = value_or_raise(gate.start_session(plan_.settings, terms_, stop_.fd()));
  sandbox_.emplace(std::move(placed.sandbox));
  runtime_ = sandbox_->spec().runtime;
  placement_ = std::move(placed.placement);
  isolation_ = placement_.isolation;
  opened_at_ = Clock::now();
  set_lifetime(plan_.lifetime);
  pause();
}

void Session::set_lifetime(milliseconds lifetime) {
  expires_at_ = std::chrono::system_clock::now() + lifetime;
  deadline_ = Clock::now() + lifetime;
}

Result Session::extend(milliseconds lifetime, milliseconds most) {
  return call([&](Result& /*result*/) {
    const auto left = std::chrono::floor<milliseconds>(opened_at_ + most - Clock::now());
    if (lifetime > left) {
      throw Refusal(Reason::request,
                    fmt::format("a session here lives at most {}, so this one has at most {} left",
                                format_seconds(most), format_seconds(left)));
    }
    set_lifetime(lifetime);
  });
}

bool Session::allows_shell() const {
  return importgate::allows_shell(plan_.settings, terms_);
}

bool Session::has_only(const std::vector<Mount>& mounts) const {
  return std::ranges::all_of(terms_.mounts, [&](const Mount& mount) {
    return std::ranges::count(mounts, mount.name, &Mount::name) > 0;
  });
}

NetworkLog Session::end() {
  stop_.set();
  const std::lock_guard lock(mutex_);
  jobs_.reset();
  sandbox_.reset();
  pause();
  return proxy_ ? proxy_->take_log() : NetworkLog();
}

void Session::expect_call(milliseconds wait) {
  const std::lock_guard lock(mutex_);
  if (is_over()) return;
  try {
    stop_jobs();
  } catch (const std::exception& error) {
    end_cause_ = sandbox_->destroy_for(error);
    sandbox_.reset();
  }
  pause(wait);
}

void Session::pause(milliseconds extra) {
  if (!sandbox_) {
    over_at_ = Clock::time_point::min();
    if (proxy_) proxy_->stop();
    return;
  }
  over_at_ = std::min(deadline_, Clock::now() + plan_.idle_time + extra);
  if (background_cpu_ <= milliseconds(0)) return sandbox_->pause_until(over_at_);
  try {
    jobs_ = std::make_unique<BackgroundJobs>(*sandbox_, services(), stream_services(),
                                             background_cpu_, over_at_);
  } catch (const std::system_error&) {
    // There is no room for a thread just now, so the jobs wait for the next call.
    sandbox_->pause_until(over_at_);
  }
}

void Session::stop_jobs() {
  if (!jobs_) return;
  const auto [cpu, variables_lost, breach] = std::exchange(jobs_, nullptr)->stop();
  background_cpu_ -= cpu;
  if (variables_lost)
    loss_between_calls_ =
        breach == Breach::memory ? "passed the memory limit" : "ended the interpreter";
}

Result Session::describe() const {
  Result result;
  result.record = new_record(terms_.policy, plan_.settings.limits);
  result.record.session_id = plan_.id;
  result.record.finished_at = result.record.started_at;
  const std::lock_guard lock(placement_mutex_);
  result.record.placement = placement_;
  return result;
}

Result Session::call(const std::function<void(Result&)>& work) {
  const std::lock_guard lock(mutex_);
  Result result = describe();
  std::optional<std::string> end;
  try {
    if (is_over()) throw Interrupted();
    over_at_ = Clock::time_point::max();
    stop_jobs();
    sandbox_->wake();
    work(result);
  } catch (const Refusal& refusal) {
    result.refusal = refusal;
  } catch (const Interrupted&) {
    end = end_cause_;
  } catch (const std::exception& error) {
    end = sandbox_->destroy_for(error);
  }
  if (end) result.refusal = Refusal(Reason::request, "the session has ended: " + *end);
  if (end || sandbox_->is_destroyed()) {
    stop_.set();
    jobs_.reset();
    sandbox_.reset();
  }
  if (result.refusal) result.record.placement.reset();
  result.session = Result::InSession{.has_ended = !sandbox_};
  result.outcome.variables_lost |= !sandbox_;
  if (result.outcome.variables_lost) history_ = {};
  pause();
  result.record.finished_at = std::chrono::system_clock::now();
  return result;
}

void Session::admit(Request& request, Result& result) const {
  const Limits asked = std::exchange(request.limits, plan_.settings.limits);
  request.limits.timeout = asked.timeout;
  request.limits.cpu = asked.cpu;
  result.record.limits = request.limits;
  check_limits(request.limits);
  admit_inputs(request, !result.record.is_unscanned);
}

void Session::refresh_runtime() try {
  runtime_ = gate_.runtime(runtime_->language, stop_.fd());
} catch (const Refusal&) {
  // The session's own interpreter lives on, so the last packages that were seen still serve.
  return;
}

Report Session::scan_cell(Request& request) {
  SessionShell shell = allows_shell() ? SessionShell::runs_commands : SessionShell::none;
  if (sandbox_->spec().interpreter.installs_packages) shell = SessionShell::installs_packages;
  auto python = runnable_cell(request.script.path, request.script.bytes, shell);
  if (auto* invalid = std::get_if<FileReport>(&python)) {
    return {policies_.front().name(), {std::move(*invalid)}};
  }
  request.script.bytes = std::get<std::string>(std::move(python));
  refresh_runtime();
  modules_.survey(sandbox_->list(""), request.inputs);
  CheckContext context = modules_.context();
  context.is_text = true;
  return first_refusal(policies_, [&](const Policy& policy) {
    Report report{.policy_name = policy.name()};
    add_file(report, history_.check(request.script.path, request.script.bytes, policy, context));
    modules_.scan_imported(report, policy);
    return report;
  });
}

std::string Session::judge_module(const guest::SourceQuestion& question) {
  const std::string path = escape_controls(question.path);
  if (question.bytes.size() > guest::kMaxModuleBytes) {
    return Guard::refuse(
        fmt::format("{} is larger than {}", path, format_size(guest::kMaxModuleBytes)));
  }
  const Report report = first_refusal(policies_, [&](const Policy& policy) {
    return Report{policy.name(),
                  {modules_.scan(path, to_valid_utf8(question.package), question.bytes, policy)}};
  });
  if (report.verdict() != Verdict::allowed) {
    return Guard::refuse("its source does not pass the scan\n" + explain_refusals(report));
  }
  if (guard_) guard_->expect(report);
  return "+";
}

std::vector<Service> Session::services() {
  std::vector<Service> all{
      service_for<guest::SourceQuestion>(std::bind_front(&Session::judge_module, this))};
  if (guard_) all.push_back(guard_service(*guard_));
  return all;
}

void Session::perform(guest::Work work, const Request& request, const RunControl& control,
                      Result& result) {
  if (is_readable(control.cancel_fd)) {
    result.outcome.status = Status::cancelled;
    return;
  }
  Job job{.artifact_paths = request.artifact_paths,
          .on_output = control.on_output,
          .services = services(),
          .invocation = &request.invocation,
          .streams = stream_services(),
          .work = work,
          .name = request.script.path,
          .text = result.report ? result.report->files.front().text : request.script.bytes,
          .figures_so_far = &figures_,
          .interrupt_fd = control.cancel_fd};
  const Stopwatch stopwatch(result.record.run_time);
  is_unused_ = false;
  write_inputs(request);
  std::optional<HostFunctions> functions;
  serve_functions(job, functions, control.functions, terms_.grant_limits);
  result.outcome = value_or_raise(sandbox_->perform(job, request.limits, deadline_));
  if (functions) result.record.calls = functions->finish();
  if (proxy_) result.record.network = proxy_->take_log();
  background_cpu_ = result.outcome.has_jobs ? terms_.background_cpu : milliseconds(0);
}

Result Session::run_cell(Request request, const RunControl& control) {
  return call([&](Result& result) {
    result.record.script_sha256 = sha256(request.script.bytes);
    if (const auto cause = std::exchange(loss_between_calls_, std::nullopt)) {
      result.outcome.variables_lost = true;
      throw Refusal(Reason::request,
                    fmt::format("a background job {} since the last cell, so all variables are "
                                "lost. Files are kept. This cell did not run",
                                *cause));
    }
    request.script.path = fmt::format("<cell {}>", ++cells_);
    admit(request, result);
    for (const auto& [name, value] : request.invocation.variables) {
      if (!name.starts_with("PYTHON")) continue;
      throw Refusal(
          Reason::request,
          fmt::format("a cell cannot set {}, which Python reads only as it starts", name));
    }
    const bool may_move =
        is_unused_ && request.invocation.variables.empty() && has_only_plain_python(request.script);
    {
      const Stopwatch stopwatch(result.record.scan_time);
      result.report = scan_cell(request);
    }
    refuse_unless_allowed(*result.report);
    {
      const Stopwatch stopwatch(result.record.start_up_time);
      if (may_move) {
        move_to_warmer_sandbox(request, *result.report);
        result.record.placement = placement_;
      }
      try {
        gate_.keep_bytecode(sandbox_->spec(), *result.report, placement_,
                            either_of(stop_.fd(), control.cancel_fd).get());
      } catch (const Interrupted&) {
        // A cell that is cancelled does not end its session.
        if (is_readable(stop_.fd())) throw;
      }
    }
    if (guard_) guard_->expect(*result.report);
    perform(guest::Work::cell, request, control, result);
    if (guard_) result.record.seen = guard_->take_seen();
    const Outcome& outcome = result.outcome;
    // A cell that calls sys.exit(0) completes without reaching its end.
    if (outcome.ran != Ran::no) history_.add(request.script.bytes, outcome.reached_its_end);
  });
}

Result Session::run_command(Request request, const RunControl& control) {
  return call([&](Result& result) {
    const std::string& command = request.script.bytes;
    result.record.script_sha256 = sha256(command);
    result.record.is_unscanned = true;
    if (!allows_shell()) {
      throw Refusal(Reason::policy,
                    "the policy allows no shell commands, which no scan can judge (they need "
                    "`shell = true`). Use Python instead");
    }
    if (command.size() > kMaxCommandBytes || command.find('\0') != std::string::npos) {
      throw Refusal(Reason::request, fmt::format("a command holds at most {}, and no NUL",
                                                 format_size(kMaxCommandBytes)));
    }
    admit(request, result);
    perform(guest::Work::command, request, control, result);
  });
}

}  // namespace importgate
