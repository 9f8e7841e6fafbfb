#include "gate/http/connection.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <boost/beast/core/buffers_range.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/serializer.hpp>
#include <boost/beast/http/string_body.hpp>
#include <utility>

#include "gate/http/body_piece.h"
#include "gate/http/client_stream.h"
#include "gate/units.h"

namespace importgate::server {
namespace {

namespace beast = boost::beast;
namespace http = beast::http;

constexpr std::uint32_t kMaxHeadBytes = 16 << 10;
constexpr std::size_t kReadBytes = 64 << 10;

constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";

using Parser = http::request_parser<BodyPiece>;

struct ClientGone : std::exception {};

HttpError too_large(std::uint64_t limit) {
  return {413, "the request's body is larger than " + format_size(limit)};
}

// If a header came twice, a proxy might act on a different value than we do.
std::optional<std::string> only_header(const http::fields& fields, const char* name) {
  const std::size_t count = fields.count(name);
  if (count > 1) throw HttpError(400, fmt::format("the header {} comes twice", name));
  return count == 1 ? std::optional(std::string(fields[name])) : std::nullopt;
}

std::optional<std::string> traceparent_in(const http::fields& fields) {
  // A later version may add fields, which are not kept.
  static const RE2 kTraceparent("(([0-9a-f]{2})-([0-9a-f]{32})-([0-9a-f]{16})-[0-9a-f]{2})(-.*)?");
  std::string known;
  std::string version;
  std::string trace;
  std::string span;
  std::string rest;
  const auto is_zero = [](const std::string& id) { return id == std::string(id.size(), '0'); };
  if (fields.count("traceparent") != 1 ||
      !RE2::FullMatch(std::string(fields["traceparent"]), kTraceparent, &known, &version, &trace,
                      &span, &rest) ||
      version == "ff" || (version == "00" && !rest.empty()) || is_zero(trace) || is_zero(span)) {
    return std::nullopt;
  }
  return known;
}

HttpHead head_of(const Parser& parser) {
  const auto& request = parser.get();
  const std::string target(request.target());
  const std::size_t mark = target.find('?');
  HttpHead head{.path = target.substr(0, mark),
                .query = mark == std::string::npos ? "" : target.substr(mark + 1),
                .host = only_header(request, "Host"),
                .origin = only_header(request, "Origin"),
                .fetch_site = only_header(request, "Sec-Fetch-Site"),
                .content_type = only_header(request, "Content-Type"),
                .content_encoding = only_header(request, "Content-Encoding"),
                .authorization = only_header(request, "Authorization"),
                .nonce = only_header(request, "Importgate-Nonce"),
                .traceparent = traceparent_in(request),
                .was_forwarded = request.count("Importgate-Forwarded") > 0,
                .has_body = !parser.is_done()};
  for (auto [accept, end] = request.equal_range(http::field::accept); accept != end; ++accept) {
    head.accept += std::string(accept->value()) + ",";
  }
  if (const auto length = parser.content_length()) head.content_length = *length;
  if (request.method() != http::verb::unknown) head.method = std::string(request.method_string());
  if (const auto encoding = only_header(request, "Transfer-Encoding")) {
    if (!beast::iequals(*encoding, "chunked") || !parser.chunked()) {
      throw HttpError(400, "the only Transfer-Encoding that is understood is chunked");
    }
  }
  return head;
}

// An epoll descriptor is readable while any of its members is ready.
Fd watch_for_cancellation(int socket, int abort_fd) {
  Fd watch(checked(epoll_create1(EPOLL_CLOEXEC), "epoll_create1"));
  epoll_event gone{.events = EPOLLRDHUP};
  checked(epoll_ctl(watch.get(), EPOLL_CTL_ADD, socket, &gone), "epoll_ctl");
  epoll_event aborted{.events = EPOLLIN};
  checked(epoll_ctl(watch.get(), EPOLL_CTL_ADD, abort_fd, &aborted), "epoll_ctl");
  return watch;
}

std::string serialize_head(const HttpResponse& response, std::optional<std::uint64_t> size,
                           unsigned version, bool keeps_alive) {
  http::response<http::string_body> message;
  message.version(version);
  message.result(response.status);
  message.set(http::field::content_type, response.content_type);
  message.set(http::field::cache_control, "no-store");
  message.set("X-Content-Type-Options", "nosniff");
  for (const auto& [name, value] : response.headers) message.set(name, value);
  message.keep_alive(keeps_alive);
  if (size) message.content_length(*size);
  if (!size && version == 11) message.chunked(true);

  std::string bytes;
  http::response_serializer<http::string_body> serializer(message);
  serializer.split(true);
  beast::error_code error;
  serializer.next(error, [&](beast::error_code&, const auto& buffers) {
    for (const auto part : beast::buffers_range_ref(buffers)) {
      bytes.append(static_cast<const char*>(part.data()), part.size());
    }
  });
  return bytes;
}

// An answer that began before its handler returned.
struct EarlyAnswer {
  // Until it has been sent.
  std::string head;
  std::optional<std::uint64_t> bytes_left;
  bool is_chunked = false;
  bool keeps_alive = false;
  bool is_broken = false;
};

class Connection {
 public:
  Connection(const Accepted& client, const ConnectionContext& context)
      : client_(client),
        context_(context),
        stream_(client.socket.get(), context.tls, std::bind_front(&Connection::report_wait, this)),
        cancellation_(watch_for_cancellation(client.socket.get(), context.abort_fd)) {}

  void converse() {
    if (!await_first_request()) return;
    while (answer_request()) {
      if (!await_next_request()) return;
    }
    if (stream_.has_timed_out()) return;
    awaited_ = ClientWait::For::hang_up;
    stream_.allow(context_.timeouts.client);
    stream_.finish();
  }

 private:
  void report_wait(std::optional<Clock::duration> lag) const {
    context_.on_wait(lag ? std::optional(ClientWait{awaited_, Clock::now() - *lag}) : std::nullopt);
  }

  bool await_first_request() {
    stream_.allow(context_.timeouts.client);
    if (receive()) return true;
    if (!stream_.has_failed_handshake()) return false;
    throw std::runtime_error(
        "a TLS handshake failed: does the client use https://, and trust the certificate?");
  }

  bool await_next_request() {
    awaited_ = ClientWait::For::next_request;
    stream_.allow(context_.timeouts.idle);
    if (buffer_.size() > 0 || receive()) return true;
    if (!stream_.has_timed_out() || !warns_before_closing_) return false;
    // A request that crossed a plain close would get no answer. A client that sees these bytes on
    // an idle connection discards the connection; a client that has just sent its request reads
    // them as an interim response, and is then answered.
    stream_.allow(context_.timeouts.client);
    return send_all(kContinue) && receive();
  }

  // False if the connection is to end.
  bool answer_request() {
    awaited_ = ClientWait::For::rest_of_request;
    Parser parser;
    parser.header_limit(kMaxHeadBytes);
    parser.body_limit(UINT64_MAX);
    HttpExchange exchange{
        .peer = client_.peer,
        .is_unix = client_.is_unix,
        .read_body = [&](std::uint64_t limit,
                         const ByteSink& sink) { read_body(parser, limit, sink); },
        .cancel_fd = cancellation_.get(),
        .begin_answer =
            [&](const HttpResponse& head, std::optional<std::uint64_t> size) {
              begin_answer(parser, head, size);
            },
        .send_part = std::bind_front(&Connection::send_part, this),
        .cut_answer = [this] { early_->is_broken = true; },
        .give_up_on = std::bind_front(&ClientStream::give_up_on, &stream_)};
    try {
      stream_.allow(context_.timeouts.client);
      while (!parser.is_header_done()) parse_more(parser, 0);
      exchange.head = head_of(parser);
    } catch (const HttpError& error) {
      exchange.fault = error;
    }
    const HttpResponse response = context_.handler(exchange);
    // Another thread may still be sending an answer of unknown size.
    if (!early_ || early_->bytes_left) stream_.give_up_on(-1);
    // HTTP/1.0 has no interim responses.
    warns_before_closing_ = response.warns_before_closing && parser.get().version() == 11;
    if (early_) return end_early_answer(response.body);
    const bool keeps_alive = !exchange.fault && may_keep_alive(parser);
    return send(response, parser.get(), keeps_alive) && keeps_alive;
  }

  bool may_keep_alive(const Parser& parser) const {
    return parser.is_done() && parser.keep_alive() && context_.may_keep_alive();
  }

  void begin_answer(const Parser& parser, const HttpResponse& head,
                    std::optional<std::uint64_t> size) {
    const unsigned version = parser.get().version();
    // HTTP/1.0 has no chunks, so there the end of the connection ends such a body.
    const bool is_chunked = !size && version == 11;
    const bool keeps_alive = (size || is_chunked) && may_keep_alive(parser);
    early_ = {serialize_head(head, size, version, keeps_alive), size, is_chunked, keeps_alive};
    if (parser.get().method() == http::verb::head) early_->bytes_left = 0;
    stream_.allow_answer(context_.timeouts.client, UINT64_MAX);
  }

  bool send_part(std::string_view bytes) {
    EarlyAnswer& answer = *early_;
    if (answer.is_broken) return false;
    std::string message = std::exchange(answer.head, {});
    if (answer.bytes_left) {
      bytes = bytes.substr(0, *answer.bytes_left);
      *answer.bytes_left -= bytes.size();
    }
    if (!bytes.empty()) {
      if (answer.is_chunked) message += fmt::format("{:x}\r\n", bytes.size());
      message.append(bytes).append(answer.is_chunked ? "\r\n" : "");
    }
    stream_.resume();
    answer.is_broken = !send_all(message);
    if (answer.is_broken) shutdown(client_.socket.get(), SHUT_RDWR);
    return !answer.is_broken;
  }

  // False if the connection is to end.
  bool end_early_answer(const HttpBody& rest) {
    if (!early_->bytes_left) {
      std::string pending;
      rest.write([&](std::string_view piece) {
        pending += piece;
        if (pending.size() > kReadBytes) send_part(std::exchange(pending, {}));
      });
      send_part(pending);
    }
    const EarlyAnswer answer = *std::exchange(early_, std::nullopt);
    return !answer.is_broken && answer.bytes_left.value_or(0) == 0 &&
           (!answer.is_chunked || send_all("0\r\n\r\n")) && answer.keeps_alive;
  }

  void read_body(Parser& parser, std::uint64_t limit, const ByteSink& sink) {
    const std::uint64_t expected = parser.content_length().value_or(limit);
    if (expected > limit) throw too_large(limit);
    parser.body_limit(limit);
    parser.eager(true);
    stream_.allow_body(context_.timeouts.client, expected);
    if (!parser.is_done() && beast::iequals(parser.get()[http::field::expect], "100-continue")) {
      send_all(kContinue);
    }
    while (!parser.is_done()) {
      parse_more(parser, limit);
      sink(parser.get().body());
      stream_.resume();
      parser.get().body().clear();
    }
  }

  void parse_more(Parser& parser, std::uint64_t body_limit) {
    beast::error_code error = http::error::need_more;
    if (buffer_.size() > 0) buffer_.consume(parser.put(buffer_.data(), error));
    if (!error) return;
    if (error == http::error::body_limit) throw too_large(body_limit);
    // What waits in the buffer is a head, a chunk's header or a trailer.
    if (error == http::error::header_limit ||
        (error == http::error::need_more && buffer_.size() > kMaxHeadBytes)) {
      throw HttpError(431, "the request's headers are larger than " + format_size(kMaxHeadBytes));
    }
    if (error != http::error::need_more) {
      throw HttpError(400, "the request is not HTTP/1.1: " + error.message());
    }
    if (receive()) return;
    throw stream_.has_timed_out() ? HttpError(408, "the request came too slowly")
                                  : HttpError(400, "the request was cut short");
  }

  bool receive() {
    const auto room = buffer_.prepare(kReadBytes);
    const std::size_t count = stream_.read({static_cast<char*>(room.data()), room.size()});
    buffer_.commit(count);
    return count > 0;
  }

  bool send_all(std::string_view bytes) {
    while (!bytes.empty()) {
      const std::size_t count = stream_.write(bytes);
      if (count == 0) return false;
      bytes.remove_prefix(count);
    }
    return true;
  }

  bool send(const HttpResponse& response, const http::request_header<>& request,
            bool keeps_alive) try {
    std::string pending =
        serialize_head(response, response.body.size, request.version(), keeps_alive);
    stream_.allow_answer(context_.timeouts.client, response.body.size);
    // Short pieces share a packet, and long pieces are not copied.
    const auto send_piece = [&](std::string_view piece) {
      if (pending.size() + piece.size() <= kReadBytes) {
        pending += piece;
        return;
      }
      if (!send_all(pending) || !send_all(piece)) throw ClientGone();
      pending.clear();
    };
    if (request.method() != http::verb::head) response.body.write(send_piece);
    return send_all(pending);
  } catch (const ClientGone&) {
    return false;
  }

  const Accepted& client_;
  const ConnectionContext& context_;
  ClientStream stream_;
  Fd cancellation_;
  beast::flat_buffer buffer_;
  ClientWait::For awaited_ = ClientWait::For::first_request;
  bool warns_before_closing_ = false;
  std::optional<EarlyAnswer> early_;
};

}  // namespace

void converse(const Accepted& client, const ConnectionContext& context) {
  Connection(client, context).converse();
}

}  // namespace importgate::server
