#include <memory>
#include <utility>

#include "gate/api/routes.h"
#include "gate/api/services.h"
#include "gate/services/call_text.h"
#include "gate/units.h"

namespace importgate::server {
namespace {

// The script's own record has the answer's digest, so this request gets none.
Reply answer_call(Services& services, Call& call) {
  if (call.body.size() > kMaxCallBytes) {
    throw HttpError(413, "a function's answer is larger than " + format_size(kMaxCallBytes));
  }
  std::string text = call.body.take();
  const auto kind = kind_of_answer(text);
  if (!kind) throw HttpError(400, R"(the body must be {"value": ...} or {"error": {...}})");
  services.waiting_calls.deliver(
      call.function_call_id, *call.caller,
      {std::move(text), kind == AnswerKind::error,
       std::make_shared<std::vector<Lease>>(std::move(call.body_memory))});
  return HttpResponse{.body = HttpBody::of(R"({"version":1})")};
}

}  // namespace

void add_call_routes(std::vector<Route>& routes, Services& services) {
  routes.push_back({.method = "POST",
                    .path = "/v1/calls/{id}",
                    .handle = handler(answer_call, services),
                    .continues_a_request = true});
}

}  // namespace importgate::server
