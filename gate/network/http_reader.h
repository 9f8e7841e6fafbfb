// Reads HTTP/1 messages from a socket, each body a piece at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gate/base/byte_sink.h"
#include "gate/network/socket.h"

namespace importgate {

struct HttpField {
  std::string name;
  std::string value;

  // Whatever the case, and with `_` for `-`, as some servers read names.
  bool is(std::string_view other) const;
};

struct MessageHead {
  // Of a request.
  std::string method;
  std::string target;
  // Of a response.
  unsigned status = 0;
  std::string reason;

  // Without those that concern only this connection, or frame the body.
  std::vector<HttpField> fields;
  // Nothing if the body is chunked, or lasts until the connection ends. A response that has no body
  // may still name a length.
  std::optional<std::uint64_t> content_length;
  bool has_body = false;
  bool takes_chunks = false;
  bool keeps_alive = false;
  bool expects_continue = false;
};

// Each call throws what the socket throws, and NetworkError for what is not HTTP.
class HttpReader {
 public:
  explicit HttpReader(Socket& socket);
  HttpReader(const HttpReader&) = delete;
  HttpReader& operator=(const HttpReader&) = delete;
  ~HttpReader();

  // The bytes that follow the last message, with at least one unless the connection has ended.
  std::string_view peek();
  bool has_unread() const;
  std::string take_unread();

  MessageHead read_request();
  // Passes over interim responses. The response to a HEAD or CONNECT has no body.
  MessageHead read_response(bool has_no_body);
  void read_body(const ByteSink& sink);

 private:
  struct Parsers;

  bool receive();
  void parse_more(auto& parser);

  Socket& socket_;
  std::unique_ptr<Parsers> parsers_;
};

}  // namespace importgate
