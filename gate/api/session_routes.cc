#include <boost/json/value.hpp>
#include <utility>

#include "gate/api/routes.h"
#include "gate/api/services.h"
#include "gate/api/session_access.h"
#include "gate/digest.h"
#include "gate/session/session.h"
#include "gate/units.h"

namespace importgate::server {
namespace {

namespace json = boost::json;

json::object facts_of(const Session& session) {
  json::object facts{{"id", session.id()},
                     {"isolation", name_of(session.isolation())},
                     {"shell", session.allows_shell()},
                     {"expires_at", format_timestamp(session.expires_at())},
                     {"idle_ms", session.plan().idle_time.count()},
                     {"request_policy_sha256", nullptr}};
  if (const auto& digest = session.plan().request_policy_sha256) {
    facts["request_policy_sha256"] = *digest;
  }
  return facts;
}

Recorded describe(const Session& session, int status) {
  return {session.describe(), fixed_fields({{"version", 1}, {"session", facts_of(session)}}),
          status};
}

Reply list_sessions(Services& services, Call& call) {
  json::array sessions;
  for (const auto& entry : services.sessions.list(*call.caller))
    sessions.push_back(facts_of(*entry->session));
  json::object fields{{"version", 1}, {"sessions", std::move(sessions)}};
  if (services.options.replica) fields["only_this_replica"] = true;
  return Recorded{services.recorder.blank_result(call), fixed_fields(std::move(fields))};
}

Reply extend_session(Services& services, Call& call) {
  const LimitRange& range = services.options.limits;
  const auto lifetime = parse_lifetime(std::move(call.body), range);
  Session& session = await_session_alone(services, call);
  Result result = session.extend(lifetime, range.max_session_lifetime);
  return reply_with(std::move(result),
                    fixed_fields({{"version", 1}, {"session", facts_of(session)}}));
}

Reply open_session(Services& services, Call& call) {
  call.turn = services.admission.await_turn(*call.caller, call.exchange.cancel_fd);
  SessionPlan plan = parse_session_plan(std::move(call.body), services.options.limits);
  plan.id = services.replicas.new_id();
  services.engine.require_language(Language::python);
  services.engine.require_memory();
  services.auditor.require_writable();
  const auto opened = services.sessions.open(*call.caller, std::move(plan));
  if (is_readable(call.exchange.cancel_fd)) {
    services.sessions.close(opened->session->id(), *call.caller);
    throw Refusal(Refusal::Reason::request, "the request was cancelled");
  }
  return describe(*opened->session, 201);
}

Reply describe_session(Services& services, Call& call) {
  return describe(find_session(services, call), 200);
}

Reply close_session(Services& services, Call& call) {
  const auto found = services.sessions.find(call.session_id, *call.caller);
  Recorded reply{found ? found->session->describe() : services.recorder.blank_result(call),
                 fixed_fields({{"version", 1}})};
  reply.result.record.network = services.sessions.close(call.session_id, *call.caller);
  return reply;
}

Session& await_session_to_run(Services& services, Call& call, const Request& request) {
  call.script_sha256 = sha256(request.script.bytes);
  require_code_size(request.script.bytes.size());
  if (!request.invocation.functions.empty())
    services.waiting_calls.expect(call, services.admission);
  Session& session = await_session(services, call);
  call.may_have_run = true;
  return session;
}

Reply run_cell(Services& services, Call& call) {
  Request request = parse_cell(std::move(call.body), services.options.limits);
  Session& session = await_session_to_run(services, call, request);
  return reply_with(session.run_cell(std::move(request), control_for(call)));
}

Reply run_command(Services& services, Call& call) {
  Request request = parse_command(std::move(call.body), services.options.limits);
  Session& session = await_session_to_run(services, call, request);
  return reply_with(session.run_command(std::move(request), control_for(call)));
}

}  // namespace

void add_session_routes(std::vector<Route>& routes, Services& services) {
  routes.insert(routes.end(),
                {{"POST", "/v1/sessions", handler(open_session, services)},
                 {"GET", "/v1/sessions/{id}", handler(describe_session, services)},
                 {"DELETE", "/v1/sessions/{id}", handler(close_session, services)},
                 {.method = "POST",
                  .path = "/v1/sessions/{id}/cells",
                  .handle = handler(run_cell, services),
                  .runs_code = true},
                 {.method = "POST",
                  .path = "/v1/sessions/{id}/commands",
                  .handle = handler(run_command, services),
                  .runs_code = true},
                 {"GET", "/v1/sessions", handler(list_sessions, services)},
                 {"POST", "/v1/sessions/{id}/extend", handler(extend_session, services)}});
}

}  // namespace importgate::server
