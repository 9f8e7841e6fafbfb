// One request on its way through a route, and the reply that the route gives.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "gate/api/event_stream.h"
#include "gate/api/lease.h"
#include "gate/auth/callers.h"
#include "gate/base/posix.h"
#include "gate/chunked_bytes.h"
#include "gate/gate.h"
#include "gate/http/http.h"
#include "gate/result.h"
#include "gate/result_json.h"

namespace importgate::server {

struct OpenSession;

struct Call {
  const HttpExchange& exchange;
  // What is known so far, which a refusal's record holds too.
  HttpOrigin origin;
  Clock::time_point received = Clock::now();
  std::chrono::system_clock::time_point received_at = std::chrono::system_clock::now();
  std::shared_ptr<const Caller> caller;
  std::optional<std::string> script_sha256;
  // From the path.
  std::string session_id;
  std::string file_path;
  std::string function_call_id;
  // The address of the replica that has the session or the call, if that is another.
  std::optional<std::string> forwarded_to;
  // Set once the caller is known to own the session. It outlives `session_turn`.
  std::shared_ptr<OpenSession> session;
  // A route sets this before it hands over code. An exception then no longer shows that none ran.
  bool may_have_run = false;

  // Set if the client wants the output as it is written.
  std::shared_ptr<EventStream> events;
  // Set if the request names functions. The lease keeps it.
  FunctionCaller* functions = nullptr;
  Lease functions_entry;

  Lease token_share;
  std::vector<Lease> body_memory;
  ChunkedBytes body;
  Lease session_turn;
  Lease turn;
};

inline void require_plain_body(const HttpHead& head) {
  if (head.content_encoding.value_or("identity") != "identity") {
    throw HttpError(415, "send the body with no Content-Encoding");
  }
}

inline RunControl control_for(const Call& call) {
  RunControl control{.cancel_fd = call.exchange.cancel_fd, .functions = call.functions};
  if (call.events) control.on_output = std::bind_front(&EventStream::add_output, call.events.get());
  return control;
}

// A reply that carries a record.
struct Recorded {
  Result result;
  // Gives the fields to send in place of the result's own. They may refer to the result's bytes.
  std::function<AnswerJson(const Result&)> fields;
  // Set if the HTTP status does not follow from the result.
  std::optional<int> status;
  // `fields` only gives the result in another service's form.
  bool is_imitation = false;
};

using Reply = std::variant<HttpResponse, Recorded>;

// For `Recorded::fields`.
inline auto fixed_fields(boost::json::object fields) {
  return [object = std::move(fields)](const Result& /*result*/) { return AnswerJson{object}; };
}

}  // namespace importgate::server
