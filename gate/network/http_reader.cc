#include "gate/network/http_reader.h"

#include <algorithm>
#include <array>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/rfc7230.hpp>
#include <set>

#include "analyzer/policy/spelling.h"
#include "gate/http/body_piece.h"

namespace importgate {
namespace {

namespace http = boost::beast::http;

constexpr std::uint32_t kMaxMessageHeadBytes = 60 << 10;
constexpr std::size_t kReceiveBytes = 64 << 10;
constexpr int kMostInterimResponses = 16;

std::vector<HttpField> end_to_end(const http::fields& fields) {
  std::set<std::string> left_out{"connection",
                                 "keep_alive",
                                 "proxy_connection",
                                 "proxy_authenticate",
                                 "proxy_authorization",
                                 "te",
                                 "trailer",
                                 "transfer_encoding",
                                 "upgrade",
                                 "content_length",
                                 "expect"};
  for (auto [field, end] = fields.equal_range(http::field::connection); field != end; ++field) {
    for (const auto name : http::token_list(field->value())) left_out.insert(folded(name));
  }
  std::vector<HttpField> kept;
  for (const auto& field : fields) {
    if (left_out.contains(folded(field.name_string()))) continue;
    kept.push_back({std::string(field.name_string()), std::string(field.value())});
  }
  return kept;
}

MessageHead common_head(const auto& parser) {
  const auto& message = parser.get();
  // Two readers that frame a message differently could be made to see different requests.
  const std::size_t encodings = message.count(http::field::transfer_encoding);
  if (encodings > 1 ||
      (encodings == 1 &&
       !boost::beast::iequals(message[http::field::transfer_encoding], "chunked"))) {
    throw NetworkError("the only Transfer-Encoding that is understood is chunked");
  }
  MessageHead head{.fields = end_to_end(message),
                   .has_body = !parser.is_done(),
                   .takes_chunks = message.version() == 11,
                   .keeps_alive = message.version() == 11 && parser.keep_alive()};
  if (const auto length = parser.content_length()) head.content_length = *length;
  return head;
}

template <typename Parser>
Parser& renew(std::optional<Parser>& parser) {
  parser.emplace();
  parser->header_limit(kMaxMessageHeadBytes);
  parser->body_limit(UINT64_MAX);
  return *parser;
}

}  // namespace

bool HttpField::is(std::string_view other) const {
  return folded(name) == folded(other);
}

struct HttpReader::Parsers {
  boost::beast::flat_buffer buffer;
  std::optional<http::request_parser<BodyPiece>> request;
  std::optional<http::response_parser<BodyPiece>> response;
};

HttpReader::HttpReader(Socket& socket) : socket_(socket), parsers_(std::make_unique<Parsers>()) {}

HttpReader::~HttpReader() = default;

bool HttpReader::receive() {
  const auto room = parsers_->buffer.prepare(kReceiveBytes);
  const std::size_t count = socket_.read({static_cast<char*>(room.data()), room.size()});
  parsers_->buffer.commit(count);
  return count > 0;
}

std::string_view HttpReader::peek() {
  const auto& buffer = parsers_->buffer;
  if (buffer.size() == 0) receive();
  return {static_cast<const char*>(buffer.data().data()), buffer.size()};
}

bool HttpReader::has_unread() const {
  return parsers_->buffer.size() > 0;
}

std::string HttpReader::take_unread() {
  auto& buffer = parsers_->buffer;
  std::string unread(static_cast<const char*>(buffer.data().data()), buffer.size());
  buffer = {};
  return unread;
}

void HttpReader::parse_more(auto& parser) {
  auto& buffer = parsers_->buffer;
  boost::beast::error_code error = http::error::need_more;
  const std::size_t taken = buffer.size() > 0 ? parser.put(buffer.data(), error) : 0;
  buffer.consume(taken);
  if (error == http::error::need_more) {
    // What was parsed must go on now, since the next chunk may be a long time coming.
    if (taken > 0) return;
    // What waits in the buffer is a head, a chunk's header or a trailer.
    if (buffer.size() > kMaxMessageHeadBytes) throw NetworkError("the headers are too large");
    if (receive()) return;
    if (!parser.is_header_done() || !parser.need_eof())
      throw NetworkError("the connection was closed before the message was whole");
    parser.put_eof(error);
  }
  if (error) throw NetworkError("the message is not HTTP/1: " + error.message());
}

MessageHead HttpReader::read_request() {
  auto& parser = renew(parsers_->request);
  while (!parser.is_header_done()) parse_more(parser);
  MessageHead head = common_head(parser);
  head.method = parser.get().method_string();
  head.target = parser.get().target();
  head.expects_continue = boost::beast::iequals(parser.get()[http::field::expect], "100-continue");
  return head;
}

MessageHead HttpReader::read_response(bool has_no_body) {
  for (int interim = 0; interim < kMostInterimResponses; ++interim) {
    auto& parser = renew(parsers_->response);
    parser.skip(has_no_body);
    while (!parser.is_header_done()) parse_more(parser);
    if (parser.get().result_int() < 200) continue;
    MessageHead head = common_head(parser);
    head.status = parser.get().result_int();
    head.reason = parser.get().reason();
    return head;
  }
  throw NetworkError("only interim responses came");
}

void HttpReader::read_body(const ByteSink& sink) {
  const auto drain = [&](auto& parser) {
    parser.eager(true);
    while (!parser.is_done()) {
      parse_more(parser);
      if (!parser.get().body().empty()) sink(parser.get().body());
      parser.get().body().clear();
    }
  };
  parsers_->response ? drain(*parsers_->response) : drain(*parsers_->request);
}

}  // namespace importgate
