#include <sys/socket.h>

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>
#include <list>
#include <string>
#include <vector>

#include "gate/base/event.h"
#include "gate/base/text.h"
#include "gate/digest.h"
#include "gate/sandbox/stream_client.h"
#include "gate/services/call_text.h"
#include "gate/services/host_functions.h"
#include "tests/fuzz/input.h"
#include "tests/fuzz/invariant.h"
#include "tests/fuzz/targets.h"

namespace importgate::fuzz {
namespace {

constexpr std::size_t kMostCallsInAnInput = 4;
constexpr std::string_view kAnswer = R"({"value":1})";

// By a parser that builds the value. Null if the text is not a JSON object.
boost::json::value object_in(std::string_view text, std::size_t depth) {
  boost::json::parse_options options;
  options.max_depth = depth;
  boost::json::error_code error;
  boost::json::value value = boost::json::parse(text, error, {}, options);
  return value.is_object() ? std::move(value) : nullptr;
}

class EchoingCaller : public FunctionCaller {
 public:
  void send(std::size_t /*number*/, std::string_view name, std::string_view arguments) override {
    sent.emplace_back(name, arguments);
  }
  std::optional<FunctionAnswer> await_answer(std::size_t /*number*/) override {
    return FunctionAnswer{std::string(kAnswer)};
  }
  void give_up() override {}

  std::vector<std::pair<std::string, std::string>> sent;
};

void check_event(const std::string& name, const std::string& arguments) {
  require(name == "add", "only a named function is called");
  require(arguments.find_first_of("\r\n") == std::string::npos && is_utf8(arguments),
          "a call is one line of UTF-8");
  const auto event =
      object_in(R"({"name":"add","arguments":)" + arguments + "}", kMaxCallDepth + 1);
  require(event.is_object() && event.get_object().size() == 2 && event.at("name") == "add",
          "the arguments change nothing else in their event");
  const auto& fields = event.at("arguments").as_object();
  require(fields.size() == 2 && fields.at("args").is_array() && fields.at("kwargs").is_object(),
          "the arguments are a list and a mapping");
}

void check_as_answer(std::string_view text) {
  const auto kind = kind_of_answer(text);
  if (!kind) return;
  const auto answer = object_in(text, kMaxCallDepth);
  require(answer.is_object() && answer.get_object().size() == 1, "an answer has one member");
  const auto* member =
      answer.get_object().if_contains(kind == AnswerKind::value ? "value" : "error");
  require(member != nullptr && (kind == AnswerKind::value || member->is_object()),
          "an answer is of the kind that the record will say");
}

void try_as_calls(std::string_view text, std::uint64_t most_calls) {
  const std::vector<std::string> names{"add"};
  EchoingCaller caller;
  HostFunctions service(names, caller, most_calls);
  for (std::size_t i = 0; i < kMostCallsInAnInput && !text.empty(); ++i) {
    const std::string_view call = take_until(text, "\n---\n");
    check_as_answer(call);
    const std::size_t before = caller.sent.size();
    const Fd script = std::get<StreamService::Served>(service.open()).socket;
    write_all(script.get(), call);
    shutdown(script.get(), SHUT_WR);
    const std::string answer = read_to_end(script.get());
    require(caller.sent.size() - before == (answer == kAnswer ? 1 : 0),
            "a call is made at most once");
    require(answer == kAnswer || kind_of_answer(answer) == AnswerKind::error,
            "a call that is refused raises in the script");
  }
  const std::vector<FunctionCall> recorded = service.finish();
  require(recorded.size() == caller.sent.size() && recorded.size() <= most_calls,
          "the record has every call, within their limit");
  for (std::size_t i = 0; i < recorded.size(); ++i) {
    check_event(caller.sent[i].first, caller.sent[i].second);
    require(recorded[i].arguments_sha256 == sha256(caller.sent[i].second),
            "a digest is its call's");
  }
}

// Reads nothing, and has a word for each stream.
class DeafService : public StreamService {
 public:
  Opening open() override {
    FdPair pair = make_socket_pair();
    write_all(pair.ours.get(), "word");
    ends_.push_back(std::move(pair.ours));
    return Served{std::move(pair.theirs)};
  }

 private:
  std::list<Fd> ends_;
};

wire::Frame stream_frame(char kind, std::uint64_t id, std::string_view rest) {
  if (kind == 'o') return wire::Frame::of(StreamOpen{id, static_cast<StreamKind>(rest.size())});
  if (kind == 'c' || kind == 'u')
    return wire::Frame::of(StreamCredit{id, leading_number(rest).value_or(0), kind == 'u'});
  // So that a short input can pass a window.
  std::string bytes(rest);
  if (rest.size() == 2) bytes.resize(Streams::kWindowBytes / 8);
  return wire::Frame::of(StreamData{id, std::move(bytes), kind == 'e'});
}

void try_as_frames(std::string_view text) try {
  constexpr std::size_t kMostFrames = 64;
  FdPair pair = make_socket_pair();
  Channel channel(std::move(pair.ours));
  const Event at_once;
  at_once.set();
  DeafService service;
  StreamClient client;
  for (std::size_t i = 0; i < kMostFrames && text.size() > 1; ++i) {
    const std::string_view line = take_until(text, "\n");
    if (line.size() < 2 || std::string_view("odecu").find(line[0]) == std::string_view::npos)
      continue;
    require(client.take(stream_frame(line[0], line[1] % 8, line.substr(2)), {.calls = &service},
                        channel),
            "every stream frame is taken");
    require(!client.await_frame(channel, at_once.fd(), -1), "no stream holds up a stop");
  }
} catch (const wire::Malformed& fault) {
  require(is_safe_for_a_terminal(fault.what()), "a fault is fit to print");
}

}  // namespace

void try_calls(std::string_view bytes, std::size_t variant) {
  const std::string text = expand_repeats(bytes);
  try_as_calls(text, variant == 0 ? 1 : kMostCallsInAnInput);
  try_as_frames(text);
}

}  // namespace importgate::fuzz
