#include <boost/json/serialize.hpp>

#include "gate/api/description.h"
#include "gate/api/routes.h"
#include "gate/api/services.h"

namespace importgate::server {
namespace {

namespace json = boost::json;

TurnQueue::Load load_of(Services& services) {
  TurnQueue::Load load = services.admission.load();
  load.is_draining |= services.is_leaving;
  return load;
}

Reply health(Services& services, Call& call) {
  // Only a write shows that the log works again, and a load balancer sends no other request.
  if (services.auditor.is_failing()) {
    Recorded trial{services.recorder.blank_result(call)};
    trial.result.refusal = Refusal(Refusal::Reason::environment, "the audit log has been failing");
    services.recorder.seal(call, trial);
  }
  std::string_view status = "ok";
  const auto host = services.engine.host();
  if (!host->can_meet(services.options.terms.floor)) status = "no_sandbox";
  if (host->has_lost_an_interpreter()) status = "no_interpreter";
  if (services.auditor.is_failing()) status = "audit_log_failing";
  if (load_of(services).is_draining) status = "draining";
  HttpResponse response{status == "ok" ? 200 : 503,
                        HttpBody::of(json::serialize(json::object{{"status", status}}))};
  services.replicas.add_proof(call.exchange.head, response);
  return response;
}

Reply metrics(Services& services, Call& call) {
  return HttpResponse{
      .body = HttpBody::of(services.metrics.render(
          *call.caller, load_of(services), services.sessions.count(),
          services.engine.pool_figures(), *services.engine.host(), services.auditor.is_failing())),
      .content_type = "text/plain; version=0.0.4; charset=utf-8"};
}

Reply description(Services& services, Call& call) {
  const ApiOptions& options = services.options;
  json::object fields =
      describe(*services.engine.host(), *call.caller, options.limits, options.capacity);
  if (options.sandbox_fusion) fields["sandbox_fusion"] = true;
  return HttpResponse{.body = HttpBody::of(json::serialize(fields))};
}

}  // namespace

void add_status_routes(std::vector<Route>& routes, Services& services) {
  routes.push_back({.method = "GET",
                    .path = "/healthz",
                    .handle = handler(health, services),
                    .needs_token = false});
  routes.push_back({.method = "GET",
                    .path = "/metrics",
                    .handle = handler(metrics, services),
                    .admits_scrapers = true});
  routes.push_back({"GET", "/v1/describe", handler(description, services)});
}

}  // namespace importgate::server
