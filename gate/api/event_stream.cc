#include "gate/api/event_stream.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <utility>

#include "analyzer/report/safe_text.h"
#include "gate/json_text.h"

namespace importgate::server {
namespace {

constexpr const char* kContentType = "application/x-ndjson";
constexpr std::size_t kMostTextBytes = 32 << 10;

}  // namespace

bool EventStream::is_wanted(const HttpHead& head) {
  static const RE2 kWanted(R"((?i)(?:^|,)\s*application/x-ndjson\s*([^,]*))");
  static const RE2 kUnacceptable(R"((?i);\s*q=0(?:\.0*)?\s*(?:;|$))");
  std::string parameters;
  return RE2::PartialMatch(head.accept, kWanted, &parameters) &&
         (parameters.empty() || parameters.starts_with(';')) &&
         !RE2::PartialMatch(parameters, kUnacceptable);
}

void EventStream::begin() {
  std::call_once(has_begun_, [this] {
    // Without the header, nginx holds events back.
    HttpResponse head{.content_type = kContentType, .headers = {{"X-Accel-Buffering", "no"}}};
    if (!calls_key_.empty()) head.headers.emplace_back("Importgate-Calls", calls_key_);
    exchange_.begin_answer(head, std::nullopt);
  });
}

void EventStream::add_output(bool is_stderr, std::string_view bytes) {
  begin();
  queue_.add(is_stderr, bytes);
}

void EventStream::send_call(std::string_view id, std::string_view name,
                            std::string_view arguments) {
  begin();
  std::string text =
      fmt::format(R"({{"event":"call","id":"{}","name":"{}","arguments":)", id, name);
  const std::lock_guard lock(sending_);
  for (; arguments.size() > kMostTextBytes; arguments.remove_prefix(kMostTextBytes)) {
    exchange_.send_part(std::exchange(text, {}).append(arguments.substr(0, kMostTextBytes)));
  }
  exchange_.send_part(text.append(arguments).append("}\n"));
}

void EventStream::send_output(bool is_stderr, std::string_view bytes) {
  for (bool is_heard = true; is_heard && !bytes.empty();) {
    const std::size_t size = bytes.size() > kMostTextBytes
                                 ? whole_characters(bytes.substr(0, kMostTextBytes))
                                 : bytes.size();
    const boost::json::object event{{"event", is_stderr ? "stderr" : "stdout"},
                                    {"text", to_valid_utf8(bytes.substr(0, size))}};
    const std::lock_guard lock(sending_);
    is_heard = exchange_.send_part(boost::json::serialize(event) + "\n");
    bytes.remove_prefix(size);
  }
}

HttpResponse EventStream::end_with(HttpResponse result) {
  static constexpr std::string_view kBefore = R"({"event":"result","result":)";
  static constexpr std::string_view kAfter = "}\n";
  result.content_type = kContentType;
  result.body = {
      kBefore.size() + result.body.size + kAfter.size(),
      [self = shared_from_this(), write = std::move(result.body.write)](const ByteSink& sink) {
        self->queue_.finish();
        sink(kBefore);
        write(sink);
        sink(kAfter);
      }};
  return result;
}

}  // namespace importgate::server
