// The daemon's gate with its pools, and the survey of the host. Routes reach the gate only here.
#pragma once

#include <memory>

#include "gate/api/host_watch.h"
#include "gate/api/options.h"
#include "gate/gate.h"
#include "gate/http/log.h"

namespace importgate {
class Session;
struct SessionPlan;
}  // namespace importgate

namespace importgate::server {

// Safe to share between threads.
class Engine {
 public:
  // Returns once the tiers have been probed, or `cancel_fd` is readable.
  Engine(const ApiOptions& options, Log& log, int cancel_fd);

  std::shared_ptr<const HostSurvey> host() const { return host_.latest(); }
  PoolFigures pool_figures();
  // Throws a Refusal if the language has no interpreter that works.
  void require_language(Language language) const;
  // Throws a Refusal if the daemon's container has no room for another sandbox.
  void require_memory() const;

  // These two take a request that has been admitted, and give a refusal as a result.
  Result check(const Request& request, const Terms& terms, Record record);
  Result run(const Request& request, const Terms& terms, Record record, const RunControl& control);
  // Throws a Refusal.
  std::unique_ptr<Session> open_session(const Terms& terms, SessionPlan plan);

 private:
  Gate gate_;
  std::string container_cgroup_;
  HostWatch host_;
};

}  // namespace importgate::server
