// The messages that pass between the HTTP server and its handler.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "gate/base/byte_sink.h"

namespace importgate::server {

// A message that is malformed, too large or too slow. The status is a 4xx.
class HttpError : public std::runtime_error {
 public:
  HttpError(int status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  int status() const { return status_; }

 private:
  int status_;
};

struct HttpHead {
  // Only a method that HTTP defines, so that the value is safe to log.
  std::optional<std::string> method;
  // Without the query.
  std::string path;
  std::string query;
  std::optional<std::string> host;
  std::optional<std::string> origin;
  std::optional<std::string> fetch_site;
  std::optional<std::string> content_type;
  std::optional<std::string> content_encoding;
  std::optional<std::string> authorization;
  std::optional<std::string> nonce;
  // Only a valid value, as W3C Trace Context has a receiver ignore any other.
  std::optional<std::string> traceparent;
  // By another replica.
  bool was_forwarded = false;
  std::string accept;
  std::optional<std::uint64_t> content_length;
  bool has_body = false;
};

struct HttpResponse;

// A request whose head has arrived.
struct HttpExchange {
  // An address, or "unix".
  std::string peer;
  bool is_unix = false;
  HttpHead head;
  // Set if the head could not be read.
  std::optional<HttpError> fault;
  // Gives the body to `sink` piece by piece. May be called once. Throws an HttpError, or whatever
  // `sink` throws.
  std::function<void(std::uint64_t limit, const ByteSink& sink)> read_body;
  // Readable once the client has gone, or the server cancels its requests.
  int cancel_fd = -1;

  // For an answer that starts before its handler returns. This takes all of `head` but its body,
  // and sends nothing yet. With a size, the handler must send that much, or the connection is cut.
  // With none, the body of the response that the handler returns ends the answer.
  std::function<void(const HttpResponse& head, std::optional<std::uint64_t> size)> begin_answer;
  // Any one thread may call this at a time. False if the client has gone or is too slow, which
  // makes `cancel_fd` readable.
  std::function<bool(std::string_view bytes)> send_part;
  // Ends the connection, so that the client cannot take the answer for a whole one.
  std::function<void()> cut_answer;
  // Until the handler returns, a wait for the client fails once this descriptor is readable.
  std::function<void(int fd)> give_up_on;
};

// Produced as the client reads, and destroyed once the body is sent or the client has gone.
struct HttpBody {
  static HttpBody of(std::string text) {
    const std::uint64_t length = text.size();
    return {length, [bytes = std::move(text)](const ByteSink& sink) { sink(bytes); }};
  }

  std::uint64_t size = 0;
  ByteSource write;
};

struct HttpResponse {
  int status = 200;
  HttpBody body;
  std::string content_type = "application/json";
  std::vector<std::pair<std::string, std::string>> headers;
  // For a client that cannot resend a request: warn the client before its idle connection is
  // closed.
  bool warns_before_closing = false;
};

// Called on the connection's own thread, so the handler may block.
using HttpHandler = std::function<HttpResponse(const HttpExchange&)>;

}  // namespace importgate::server
