#include "gate/api/forwarding.h"

#include <fmt/format.h>

#include <exception>
#include <stdexcept>
#include <string>

#include "gate/base/channel.h"
#include "gate/digest.h"
#include "gate/network/http_reader.h"

namespace importgate::server {
namespace {

struct PeerStopped : std::exception {};

// The HTTP parser has refused any value with a line break.
std::string request_head(const HttpHead& head) {
  std::string text = fmt::format("{} {}{}{} HTTP/1.1\r\n", head.method.value(), head.path,
                                 head.query.empty() ? "" : "?", head.query);
  const auto add = [&](std::string_view name, const std::optional<std::string>& value) {
    if (value) text += fmt::format("{}: {}\r\n", name, *value);
  };
  add("Host", head.host);
  add("Authorization", head.authorization);
  add("Accept", head.accept);
  add("Content-Type", head.content_type);
  add("Content-Encoding", head.content_encoding);
  add("Importgate-Nonce", head.nonce);
  add("traceparent", head.traceparent);
  add("Importgate-Forwarded", "1");
  add("Connection", "close");
  if (head.content_length) {
    add("Content-Length", std::to_string(*head.content_length));
  } else if (head.has_body) {
    add("Transfer-Encoding", "chunked");
  }
  return text + "\r\n";
}

// The replica bounds the body, and answers early if it refuses the request.
void send_request(Socket& replica, Call& call) try {
  const HttpHead& head = call.exchange.head;
  replica.write(request_head(head));
  if (!head.has_body) return;
  const std::string digest = sha256_of_pieces([&](const ByteSink& observe) {
    call.exchange.read_body(UINT64_MAX, [&](std::string_view piece) {
      if (piece.empty()) return;
      if (is_readable(replica.fd())) throw PeerStopped();
      observe(piece);
      head.content_length ? replica.write(piece)
                          : replica.write(fmt::format("{:x}\r\n{}\r\n", piece.size(), piece));
    });
  });
  if (!head.content_length) replica.write("0\r\n\r\n");
  call.origin.body_sha256 = digest;
} catch (const PeerStopped&) {
  return;
} catch (const NetworkError&) {
  return;
}

HttpResponse response_for(const MessageHead& head) {
  HttpResponse response{.status = static_cast<int>(head.status)};
  for (const HttpField& field : head.fields) {
    if (field.is("Content-Type")) {
      response.content_type = field.value;
    } else {
      response.headers.emplace_back(field.name, field.value);
    }
  }
  return response;
}

// After a fault, the client sees an answer that is cut short, as the replica's own would be.
void relay_body(HttpReader& reader, const HttpExchange& exchange) try {
  const auto send = [&](std::string_view piece) {
    if (!exchange.send_part(piece)) throw PeerStopped();
  };
  send("");
  reader.read_body(send);
} catch (const std::exception&) {
  exchange.cut_answer();
}

}  // namespace

HttpResponse forward_over(Socket& replica, const Route& route, Call& call) {
  send_request(replica, call);
  call.may_have_run = route.runs_code && call.origin.body_sha256;
  HttpReader reader(replica);
  MessageHead head;
  try {
    head = reader.read_response(call.exchange.head.method == "HEAD");
  } catch (const NetworkError& error) {
    throw std::runtime_error(
        std::string("the replica that this request was passed to gave no answer: ") + error.what());
  }
  HttpResponse response = response_for(head);
  call.events.reset();
  call.exchange.begin_answer(response, head.content_length);
  relay_body(reader, call.exchange);
  response.body = HttpBody::of("");
  return response;
}

}  // namespace importgate::server
