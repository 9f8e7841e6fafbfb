#include "gate/network/exchange.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace importgate {
namespace {

// Frameworks let these stand in for a request's method, path or host, which a route fixes.
constexpr std::array kOverridingFields{
    "X-HTTP-Method-Override", "X-HTTP-Method",    "X-Method-Override",  "X-Original-URL",
    "X-Rewrite-URL",          "X-Forwarded-Host", "X-Forwarded-Prefix", "Forwarded"};

bool is_replaced(const HttpField& field, const NetworkRoute* route) {
  // With Max-Forwards, an upstream proxy would answer the request itself.
  if (field.is("Host") || field.is("Max-Forwards")) return true;
  return route != nullptr &&
         (std::ranges::any_of(kOverridingFields,
                              [&](const char* name) { return field.is(name); }) ||
          std::ranges::any_of(route->headers, [&](const auto& own) { return field.is(own.name); }));
}

std::string line_of(std::string_view name, std::string_view value) {
  return fmt::format("{}: {}\r\n", name, value);
}

bool is_chunked(const MessageHead& head) {
  return head.has_body && !head.content_length;
}

std::string framing_of(const MessageHead& head, bool in_chunks) {
  if (in_chunks) return line_of("Transfer-Encoding", "chunked");
  return head.content_length ? line_of("Content-Length", std::to_string(*head.content_length)) : "";
}

void copy_body(HttpReader& from, bool in_chunks, const ByteSink& to) {
  if (!in_chunks) return from.read_body(to);
  from.read_body(
      [&](std::string_view piece) { to(fmt::format("{:x}\r\n{}\r\n", piece.size(), piece)); });
  to("0\r\n\r\n");
}

}  // namespace

bool Exchange::send_request(HttpReader& from_script, OriginConnection& origin) {
  const std::string host = target_.origin.text(target_.is_tls ? kHttpsPort : kHttpPort);
  std::string head =
      fmt::format("{} {}{} HTTP/1.1\r\nHost: {}\r\n", request_.method,
                  origin.through != nullptr ? "http://" + host : "", target_.path, host);
  for (const HttpField& field : request_.fields) {
    if (!is_replaced(field, target_.route)) head += line_of(field.name, field.value);
  }
  // One request to a connection, so none is ever sent again because a kept connection had closed.
  head += framing_of(request_, is_chunked(request_)) + line_of("Connection", "close");
  // Before the secrets, whose length the record would otherwise give away.
  ledger_.count_sent(target_.named, head.size());
  if (origin.through != nullptr) head += origin.through->authorization;
  if (target_.route != nullptr) {
    for (const RouteHeader& own : target_.route->headers) head += line_of(own.name, own.expanded());
  }

  struct OriginClosed {};
  const auto send = [&](std::string_view bytes) {
    try {
      origin.socket.write(bytes);
    } catch (const NetworkError&) {
      throw OriginClosed();
    }
  };
  try {
    send(head + "\r\n");
    if (request_.expects_continue && request_.has_body)
      script_.write("HTTP/1.1 100 Continue\r\n\r\n");
    copy_body(from_script, is_chunked(request_), [&](std::string_view bytes) {
      ledger_.count_sent(target_.named, bytes.size());
      send(bytes);
    });
  } catch (const OriginClosed&) {
    return false;
  }
  return true;
}

void Exchange::send_response(MessageHead response, HttpReader& from_origin, bool keeps_alive) {
  const bool in_chunks = is_chunked(response) && request_.takes_chunks;
  std::string head = fmt::format("HTTP/1.1 {} {}\r\n", response.status, response.reason);
  for (HttpField& field : response.fields) {
    if (target_.route != nullptr && field.is("Location"))
      field.value = location_for_script(target_, field.value);
    if (target_.route != nullptr && field.is("Link"))
      field.value = links_for_script(target_, field.value);
    head += line_of(field.name, field.value);
  }
  head += framing_of(response, in_chunks) + (keeps_alive ? "" : line_of("Connection", "close"));
  const auto send = [&](std::string_view bytes) {
    ledger_.count_received(target_.named, bytes.size());
    has_begun_response_ = true;
    script_.write(bytes);
  };
  send(head + "\r\n");
  copy_body(from_origin, in_chunks, send);
}

bool Exchange::perform(HttpReader& from_script, OriginConnection& origin) {
  const bool keeps_alive = send_request(from_script, origin) && request_.keeps_alive;
  HttpReader from_origin(origin.socket);
  try {
    MessageHead response = from_origin.read_response(request_.method == "HEAD");
    constexpr unsigned kProxyAuthenticationRequired = 407;
    if (origin.through != nullptr && response.status == kProxyAuthenticationRequired)
      throw NetworkError("the gate's upstream proxy answered 407");
    send_response(std::move(response), from_origin, keeps_alive);
  } catch (const NetworkError& error) {
    // By now the fault may as well be that of a script that has read enough.
    if (has_begun_response_) throw;
    throw Denial(kUnreachableStatus,
                 fmt::format("{} gave no response: {}{}", target_.title(), error.what(),
                             target_.is_tls ? "" : " (a server that speaks TLS needs https://)"),
                 target_.named);
  }
  return keeps_alive;
}

}  // namespace importgate
