#include <utility>

#include "analyzer/report/json_format.h"
#include "gate/admit.h"
#include "gate/api/routes.h"
#include "gate/api/sandbox_fusion.h"
#include "gate/api/services.h"
#include "gate/digest.h"
#include "gate/scan.h"

namespace importgate::server {
namespace {

namespace json = boost::json;

// Waits for a turn first, since parsing a request's policy is work too.
Request take_request(Services& services, Call& call, decltype(parse_request) parse) {
  call.turn = services.admission.await_turn(*call.caller, call.exchange.cancel_fd);
  Request request = parse(std::move(call.body), services.options.limits);
  call.script_sha256 = sha256(request.script.bytes);
  require_code_size(source_bytes(request));
  admit(request);
  return request;
}

AnswerJson report_fields(const Result& result) {
  return {json::object{{"version", 1}, {"report", to_json(*result.report)}}};
}

Reply check(Services& services, Call& call) {
  const Request request = take_request(services, call, parse_request);
  Recorded reply{services.engine.check(request, call.caller->terms,
                                       services.recorder.begin_record(call, request.limits))};
  if (reply.result.report) {
    reply.result.refusal.reset();
    reply.fields = report_fields;
  }
  return reply;
}

Recorded run_request(Services& services, Call& call, const Request& request) {
  services.engine.require_language(request.language);
  services.engine.require_memory();
  services.auditor.require_writable();
  Record record = services.recorder.begin_record(call, request.limits);
  if (!request.invocation.functions.empty())
    services.waiting_calls.expect(call, services.admission);
  call.may_have_run = true;
  RunControl control = control_for(call);
  control.batch_time = services.options.limits.max_timeout;
  return {services.engine.run(request, call.caller->terms, std::move(record), control)};
}

Reply run(Services& services, Call& call) {
  return run_request(services, call, take_request(services, call, parse_request));
}

Reply run_batch(Services& services, Call& call) {
  Recorded reply = run_request(services, call, take_request(services, call, parse_batch));
  for (const Result& each : reply.result.batch) services.metrics.count_run(each, call.caller.get());
  if (!reply.result.batch.empty()) reply.fields = report_fields;
  return reply;
}

Reply run_code(Services& services, Call& call) {
  if (!services.options.sandbox_fusion) {
    throw HttpError(404, "this route needs `importgate serve --sandbox-fusion`");
  }
  call.turn = services.admission.await_turn(*call.caller, call.exchange.cancel_fd, true);
  Request request = parse_run_code(std::move(call.body), services.options.limits);
  call.script_sha256 = sha256(request.script.bytes);
  require_code_size(source_bytes(request), Refusal::Reason::invalid);
  const std::vector<std::string> fetch_files = request.artifact_paths;
  admit(request);
  Recorded reply = run_request(services, call, request);
  answer_as_sandbox_fusion(reply, fetch_files);
  return reply;
}

}  // namespace

void add_run_routes(std::vector<Route>& routes, Services& services) {
  routes.push_back({"POST", "/v1/check", handler(check, services)});
  routes.push_back(
      {.method = "POST", .path = "/v1/runs", .handle = handler(run, services), .runs_code = true});
  routes.push_back({"POST", "/v1/batches", handler(run_batch, services)});
  routes.push_back({.method = "POST",
                    .path = "/run_code",
                    .handle = handler(run_code, services),
                    .runs_code = true,
                    .imitate = [](Recorded& reply) {
                      if (!reply.is_imitation) answer_as_sandbox_fusion(reply, {});
                    }});
}

}  // namespace importgate::server
