#include "gate/api/dispatcher.h"

#include <re2/re2.h>

#include "gate/api/http_refusal.h"
#include "gate/api/services.h"
#include "gate/auth/browser_guard.h"
#include "gate/base/channel.h"
#include "gate/digest.h"

namespace importgate::server {
namespace {

namespace json = boost::json;
using Reason = Refusal::Reason;

bool is_nonce(const std::string& text) {
  static const RE2 kNonce("[A-Za-z0-9_-]{1,64}");
  return RE2::FullMatch(text, kNonce);
}

// A page can send a form or plain text anywhere, but JSON only where the server consents.
void require_json(const HttpHead& head) {
  static const RE2 kJson(R"((?i)application/json\s*(;.*)?)");
  if (!RE2::FullMatch(head.content_type.value_or(""), kJson)) {
    throw HttpError(415, "send the header Content-Type: application/json");
  }
  require_plain_body(head);
}

}  // namespace

HttpResponse Dispatcher::answer(const HttpExchange& exchange) {
  const HttpHead& head = exchange.head;
  const auto [route, methods, session_id, file_path, function_call_id] = match_route(routes_, head);
  Call call{.exchange = exchange,
            .origin = {.method = head.method, .traceparent = head.traceparent},
            .session_id = session_id,
            .file_path = file_path,
            .function_call_id = function_call_id};
  if (route != nullptr && route->runs_code && !route->imitate && EventStream::is_wanted(head)) {
    call.events = std::make_shared<EventStream>(exchange);
  }
  if (route != nullptr) call.origin.path = head.path;
  if (head.nonce && is_nonce(*head.nonce)) call.origin.nonce = head.nonce;
  if (!head.has_body && !exchange.fault) call.origin.body_sha256 = sha256("");

  Reply reply = dispatch(route, call);
  auto* recorded = std::get_if<Recorded>(&reply);
  if (recorded != nullptr && route != nullptr && route->imitate) route->imitate(*recorded);
  HttpResponse response =
      recorded != nullptr ? seal(call, *recorded) : std::move(std::get<HttpResponse>(reply));
  if (response.status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (response.status == 405) response.headers.emplace_back("Allow", methods);
  // A client that sends a nonce wants each request to run at most once, and does not resend.
  response.warns_before_closing = call.origin.nonce.has_value();

  const std::string_view counted_as = route != nullptr ? route->path : "other";
  services_.metrics.count_answer(call.forwarded_to ? "forwarded" : counted_as, response.status);
  if (recorded != nullptr && route != nullptr && route->runs_code) {
    services_.metrics.count_run(recorded->result, call.caller.get());
  }
  log_answer(call, response.status, recorded);
  return call.events ? call.events->end_with(std::move(response)) : response;
}

Reply Dispatcher::dispatch(const Route* route, Call& call) try {
  const HttpHead& head = call.exchange.head;
  if (call.exchange.fault) throw HttpError(*call.exchange.fault);
  identify(route, call);
  if (route == nullptr) throw HttpError(404, "there is no such route");
  if (!route->takes(head)) {
    throw HttpError(405, "this route does not take that method: see the header Allow");
  }
  if (head.nonce != call.origin.nonce) {
    throw HttpError(400, "Importgate-Nonce takes 1 to 64 letters, digits, _ and -");
  }
  if (auto answer = services_.replicas.forward(*route, call)) return std::move(*answer);
  if (route->method == "POST") read_body(*route, call);
  return route->handle(call);
} catch (const std::exception&) {
  return reply_to_exception(call);
}

void Dispatcher::identify(const Route* route, Call& call) {
  if (!services_.callers.has_tokens()) {
    if (const auto fault = browser_request_fault(call.exchange)) {
      throw HttpRefusal(403, Reason::permission, *fault);
    }
  }
  if (route == nullptr || route->needs_token) {
    const bool takes_password = route != nullptr && route->imitate;
    call.caller = services_.callers.identify(call.exchange.head.authorization, takes_password);
  }
  if (route != nullptr && call.caller && call.caller->only_scrapes && !route->admits_scrapers) {
    throw HttpRefusal(403, Reason::permission, "this token may only read /metrics");
  }
}

void Dispatcher::read_body(const Route& route, Call& call) {
  require_json(call.exchange.head);
  Admission& admission = services_.admission;
  if (!route.continues_a_request && !route.imitate) {
    call.token_share = admission.count_request(*call.caller);
  }
  call.exchange.read_body(services_.options.capacity.body_bytes, [&](std::string_view piece) {
    while (call.body.size() + piece.size() > kConnectionBytes * (call.body_memory.size() + 1)) {
      call.body_memory.push_back(admission.hold_body(*call.caller, kConnectionBytes));
    }
    call.body.append(piece);
  });
  call.origin.body_sha256 = sha256_of_pieces([&](const ByteSink& sink) { call.body.write(sink); });
}

// Must be called while an exception is being handled.
Recorded Dispatcher::reply_to_exception(const Call& call) {
  Recorded reply{services_.recorder.blank_result(call)};
  Result& result = reply.result;
  result.record.started_at = call.received_at;
  try {
    throw;
  } catch (const HttpError& error) {
    result.refusal = Refusal(Reason::request, error.what());
    reply.status = error.status();
  } catch (const HttpRefusal& refusal) {
    result.refusal = refusal;
    reply.status = refusal.status();
  } catch (const Refusal& refusal) {
    result.refusal = refusal;
  } catch (const Interrupted&) {
    result.outcome.status = Status::cancelled;
    if (call.may_have_run) result.outcome.ran = Ran::unknown;
  } catch (const std::exception& error) {
    if (call.may_have_run) {
      result.outcome = {.ran = Ran::unknown, .status = Status::lost, .fault = error.what()};
    } else {
      result.refusal = Refusal(Reason::environment, error.what());
    }
  }
  const bool is_session_gone = reply.status == kSessionGoneStatus && !call.session_id.empty();
  if (call.session || is_session_gone) result.session = {.has_ended = is_session_gone};
  result.outcome.variables_lost = is_session_gone;
  return reply;
}

HttpResponse Dispatcher::seal(Call& call, Recorded& reply) try {
  return services_.recorder.seal(call, reply);
} catch (const std::exception&) {
  // There may be no memory for the whole answer, and still enough to say whether the script ran.
  const Ran ran = reply.result.outcome.ran;
  call.may_have_run = ran != Ran::no;
  reply = {};
  reply = reply_to_exception(call);
  reply.result.outcome.ran = ran;
  return services_.recorder.seal(call, reply);
}

// A refusal's message may quote the script, so only its reason is logged.
void Dispatcher::log_answer(const Call& call, int status, const Recorded* reply) {
  const auto time = std::chrono::ceil<std::chrono::microseconds>(Clock::now() - call.received);
  json::object fields{
      {"peer", call.exchange.peer}, {"http_status", status}, {"duration_us", time.count()}};
  if (call.origin.method) fields["method"] = *call.origin.method;
  if (call.origin.path) fields["path"] = *call.origin.path;
  if (call.caller && call.caller->token_name) fields["token"] = *call.caller->token_name;
  if (call.origin.traceparent) fields["traceparent"] = *call.origin.traceparent;
  if (call.forwarded_to) fields["forwarded_to"] = *call.forwarded_to;
  if (reply != nullptr) {
    const Result& result = reply->result;
    fields["record"] = result.record.id;
    if (!reply->fields || reply->is_imitation) fields["status"] = name_of(result.outcome.status);
    if (result.refusal) fields["reason"] = name_of(result.refusal->reason());
    if (result.report) fields["verdict"] = name_of(result.report->verdict());
    if (result.record.placement) fields["isolation"] = name_of(result.record.placement->isolation);
  }
  services_.log.info("request", fields);
}

}  // namespace importgate::server
