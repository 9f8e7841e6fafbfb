#include "gate/api/engine.h"

#include <utility>

#include "gate/api/http_refusal.h"
#include "gate/base/container_memory.h"
#include "gate/session/session.h"

namespace importgate::server {

Engine::Engine(const ApiOptions& options, Log& log, int cancel_fd)
    : gate_({options.python, options.node_modules, options.runtime_cache},
            options.container_cgroup),
      container_cgroup_(options.container_cgroup),
      host_(gate_, log, cancel_fd) {
  gate_.network().set_shared_room(options.shared_network_connections);
  gate_.placer().keep_pools(
      options.pools(), [&log](const std::string& cause) { log.warn("pool_not_filled", cause); });
  // With tokens, each token has its own pools, and may never send a request.
  if (!options.tokens && host()->can_meet(options.terms.floor) && !host()->interpreters[0].fault) {
    gate_.expect(options.terms, options.limits.usual);
  }
  host_.start_watching();
}

PoolFigures Engine::pool_figures() {
  return gate_.placer().figures();
}

void Engine::require_language(Language language) const {
  const auto survey = host();
  for (const HostSurvey::Interpreter& interpreter : survey->interpreters) {
    if (interpreter.language == language && interpreter.fault) {
      // A language that has worked here is expected back, and works on other replicas.
      throw Refusal(
          interpreter.has_worked ? Refusal::Reason::environment : Refusal::Reason::unsupported,
          *interpreter.fault);
    }
  }
}

void Engine::require_memory() const {
  if (!memory_room_in(container_cgroup_).takes_new_work())
    refuse_for_capacity(
        "scripts and sessions hold nearly all the memory of the daemon's container");
}

Result Engine::check(const Request& request, const Terms& terms, Record record) {
  return gate_.answer(request, terms, nullptr, std::move(record));
}

Result Engine::run(const Request& request, const Terms& terms, Record record,
                   const RunControl& control) {
  return gate_.answer(request, terms, &control, std::move(record));
}

std::unique_ptr<Session> Engine::open_session(const Terms& terms, SessionPlan plan) {
  return std::make_unique<Session>(gate_, terms, std::move(plan));
}

}  // namespace importgate::server
