// What GET /metrics shows. No label's value comes from a client.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "gate/api/host_survey.h"
#include "gate/api/turn_queue.h"
#include "gate/auth/callers.h"
#include "gate/pool/options.h"
#include "gate/result.h"

namespace importgate::server {

// Safe to share between threads.
class Metrics {
 public:
  void count_answer(std::string_view route, int status);
  void count_refusal(Refusal::Reason reason, const Caller* caller);
  void count_run(const Result& result, const Caller* caller);

  // In Prometheus's text format, 0.0.4. Only a token that is for scraping sees other tokens'
  // series.
  std::string render(const Caller& reader, const TurnQueue::Load& load, std::size_t sessions,
                     const PoolFigures& pools, const HostSurvey& host, bool audit_log_fails);

 private:
  static constexpr std::array kBucketSeconds{0.005, 0.01, 0.025, 0.05, 0.1,  0.25, 0.5,
                                             1.0,   2.5,  5.0,   10.0, 30.0, 60.0, 300.0};
  // By their labels.
  using Counters = std::map<std::string, std::uint64_t>;

  struct TokenUse {
    Counters runs;
    Counters refusals;
    double cpu_seconds = 0;
  };

  std::mutex mutex_;
  // By the token's name.
  std::map<std::string, TokenUse> tokens_;
  Counters answers_;
  Counters refusals_;
  Counters runs_;
  Counters starts_;
  std::array<std::uint64_t, kBucketSeconds.size()> runs_within_{};
  std::uint64_t timed_runs_ = 0;
  double run_seconds_ = 0;
};

}  // namespace importgate::server
