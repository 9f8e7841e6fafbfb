// What each route does, once its request has been let in.
#include <fmt/format.h>

#include <boost/json/serialize.hpp>

#include "analyzer/report/json_format.h"
#include "gate/admit.h"
#include "gate/digest.h"
#include "gate/scan.h"
#include "gate/server/api.h"
#include "gate/server/call.h"
#include "gate/server/description.h"
#include "gate/units.h"

namespace importgate::server {

namespace json = boost::json;
using Reason = Refusal::Reason;

Api::Reply Api::health(Call& /*call*/) {
  std::string_view status = "ok";
  if (!host_.can_meet(options_.terms.floor)) status = "no_sandbox";
  if (auditor_.is_failing()) status = "audit_log_failing";
  if (admission_.load().is_draining) status = "draining";
  return HttpResponse{status == "ok" ? 200 : 503,
                      json::serialize(json::object{{"status", status}})};
}

Api::Reply Api::metrics(Call& /*call*/) {
  return HttpResponse{
      .body = metrics_.render(admission_.load(), sessions_.count(), host_, auditor_.is_failing()),
      .content_type = "text/plain; version=0.0.4; charset=utf-8"};
}

Api::Reply Api::description(Call& call) {
  return HttpResponse{
      .body = json::serialize(describe(host_, *call.caller, options_.limits, options_.capacity))};
}

// A bad request is refused here, before it waits for a turn.
Request Api::take_request(Call& call) const {
  Request request = parse_request(std::exchange(call.body, {}), options_.limits);
  note_script(call, request.script.bytes, source_bytes(request));
  admit(request);
  return request;
}

void Api::note_script(Call& call, std::string_view script, std::size_t bytes_to_scan) {
  call.script_sha256 = sha256(script);
  if (bytes_to_scan > kMaxCodeBytes) {
    throw Refusal(Reason::request,
                  fmt::format("the code and its source files hold {}; the most is {}. Pass data as "
                              "input files",
                              format_size(bytes_to_scan), format_size(kMaxCodeBytes)));
  }
}

void Api::require_language(Language language) const {
  for (const HostSurvey::Interpreter& interpreter : host_.interpreters) {
    if (interpreter.language == language && interpreter.fault) {
      throw Refusal(Reason::unsupported, *interpreter.fault);
    }
  }
}

void Api::require_audit_log() const {
  if (auditor_.is_failing()) {
    throw Refusal(Reason::environment, "the daemon cannot write its audit log, so it runs nothing");
  }
}

Lease Api::count_against_token(const Call& call) {
  const Caller& caller = *call.caller;
  if (!caller.token_name) return {};
  return admission_.count_against(*caller.token_name, caller.concurrency.value_or(UINT64_MAX));
}

std::array<Lease, 2> Api::await_turn(const Call& call) {
  Lease share = count_against_token(call);
  Lease turn = admission_.await_turn(call.exchange.cancel_fd);
  return {std::move(share), std::move(turn)};
}

Api::Reply Api::check(Call& call) {
  Request request = take_request(call);
  const auto turn = await_turn(call);
  Recorded reply{gate_.check(std::move(request), call.caller->terms)};
  if (reply.result.report) {
    reply.result.refusal.reset();
    reply.body = json::object{{"version", 1}, {"report", to_json(*reply.result.report)}};
  }
  return reply;
}

Api::Reply Api::run(Call& call) {
  Request request = take_request(call);
  require_language(request.language);
  const auto turn = await_turn(call);
  require_audit_log();
  return Recorded{
      gate_.run(std::move(request), call.caller->terms, {.cancel_fd = call.exchange.cancel_fd})};
}

}  // namespace importgate::server
