#include "gate/api/metrics.h"

#include <fmt/format.h>

namespace importgate::server {
namespace {

std::string label(std::string_view name, std::string_view value) {
  return fmt::format(R"({{{}="{}"}})", name, value);
}

// A token's name needs no escaping.
std::string labels_of(const std::string& token, std::string_view name, std::string_view value) {
  return fmt::format(R"({{token="{}",{}="{}"}})", token, name, value);
}

class Page {
 public:
  void family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = fmt::format("importgate_{}", name);
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type);
  }
  void sample(std::string_view suffix, auto value) {
    text_ += fmt::format("{}{} {}\n", name_, suffix, value);
  }
  void counters(std::string_view name, std::string_view help, const auto& values) {
    family(name, "counter", help);
    for (const auto& [labels, value] : values) sample(labels, value);
  }
  void gauge(std::string_view name, std::string_view help, std::uint64_t value) {
    family(name, "gauge", help);
    sample("", value);
  }
  std::string take() { return std::move(text_); }

 private:
  std::string name_;
  std::string text_;
};

}  // namespace

void Metrics::count_answer(std::string_view route, int status) {
  const std::lock_guard lock(mutex_);
  ++answers_[fmt::format(R"({{route="{}",code="{}"}})", route, status)];
}

void Metrics::count_refusal(Refusal::Reason reason, const Caller* caller) {
  const std::lock_guard lock(mutex_);
  ++refusals_[label("reason", name_of(reason))];
  if (caller == nullptr || !caller->token_name) return;
  const std::string& token = *caller->token_name;
  ++tokens_[token].refusals[labels_of(token, "reason", name_of(reason))];
}

void Metrics::count_run(const Result& result, const Caller* caller) {
  const std::lock_guard lock(mutex_);
  ++runs_[label("status", name_of(result.outcome.status))];
  if (caller != nullptr && caller->token_name) {
    const std::string& token = *caller->token_name;
    TokenUse& use = tokens_[token];
    ++use.runs[labels_of(token, "status", name_of(result.outcome.status))];
    use.cpu_seconds += static_cast<double>(result.outcome.usage.cpu_ms) / 1000;
  }
  if (result.outcome.ran == Ran::no) return;
  const Record& record = result.record;
  if (record.placement && !result.session) {
    const auto& pool = record.placement->pool;
    ++starts_[label("kind", pool ? pool->kind : "cold")];
  }
  const std::chrono::duration<double> time =
      record.scan_time + record.start_up_time + record.run_time;
  ++timed_runs_;
  run_seconds_ += time.count();
  for (std::size_t i = 0; i < kBucketSeconds.size(); ++i) {
    if (time.count() <= kBucketSeconds[i]) ++runs_within_[i];
  }
}

std::string Metrics::render(const Caller& reader, const TurnQueue::Load& load, std::size_t sessions,
                            const PoolFigures& pools, const HostSurvey& host,
                            bool audit_log_fails) {
  const std::lock_guard lock(mutex_);
  Page page;
  page.counters("http_requests_total", "Answers, by route and HTTP status.", answers_);
  page.counters("refusals_total", "Refusals on any route, by reason.", refusals_);
  page.counters("runs_total", "Scripts, cells and commands, by their result's status.", runs_);
  page.counters("run_starts_total", "Scripts that ran, by where their sandbox came from.", starts_);
  TokenUse shown;
  std::map<std::string, double> cpu_seconds;
  for (const auto& [token, use] : tokens_) {
    if (!reader.only_scrapes && reader.token_name != token) continue;
    shown.runs.insert(use.runs.begin(), use.runs.end());
    shown.refusals.insert(use.refusals.begin(), use.refusals.end());
    cpu_seconds[label("token", token)] = use.cpu_seconds;
  }
  page.counters("token_runs_total", "As runs_total, by token.", shown.runs);
  page.counters("token_refusals_total", "As refusals_total, by token.", shown.refusals);
  page.counters("token_cpu_seconds_total", "The CPU time of scripts, by token.", cpu_seconds);
  page.family("run_duration_seconds", "histogram", "From scan to result, of scripts that ran.");
  for (std::size_t i = 0; i < kBucketSeconds.size(); ++i) {
    page.sample("_bucket" + label("le", fmt::to_string(kBucketSeconds[i])), runs_within_[i]);
  }
  page.sample("_bucket" + label("le", "+Inf"), timed_runs_);
  page.sample("_sum", run_seconds_);
  page.sample("_count", timed_runs_);
  page.gauge("requests_active", "Requests that are being scanned or run.", load.active);
  page.gauge("requests_waiting", "Requests that wait for their turn.", load.waiting);
  page.gauge("sessions_open", "Sessions that have a sandbox.", sessions);
  page.gauge("pool_waiting", "Sandboxes that wait for a script.", pools.waiting);
  page.gauge("pool_templates", "Templates that sandboxes are forked or restored from.",
             pools.templates);
  page.gauge("pool_memory_bytes", "What counts towards --pool-memory.", pools.memory_bytes);
  page.gauge("pool_tasks", "Sandboxes and templates that are to start or to go.", pools.tasks);
  page.gauge("draining", "1 once the daemon is shutting down.", load.is_draining ? 1 : 0);
  page.gauge("audit_log_failing", "1 while it cannot be written.", audit_log_fails ? 1 : 0);
  page.family("tier_proved", "gauge", "1 if the tier has passed its probe.");
  for (const HostSurvey::Tier& tier : host.tiers) {
    page.sample(label("isolation", name_of(tier.isolation)), tier.fault ? 0 : 1);
  }
  return page.take();
}

}  // namespace importgate::server
