#include "gate/services/call_text.h"

#include <re2/re2.h>

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <cstdint>

namespace importgate {
namespace {

// Writes down only the top level: `{"a": [1], "b": 2}` gives `{a[b.`, where '.' is any scalar.
struct Outline {
  using Error = boost::json::error_code;
  using Text = boost::json::string_view;
  // NOLINTBEGIN(readability-identifier-naming): Boost.JSON fixes the names.
  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = SIZE_MAX;
  static constexpr std::size_t max_string_size = SIZE_MAX;
  // NOLINTEND(readability-identifier-naming)

  bool note(std::string_view part) {
    constexpr std::size_t kLongest = 32;
    if (depth <= 1 && text.size() < kLongest) text += part.substr(0, kLongest);
    return true;
  }
  bool enter(std::string_view bracket) {
    note(bracket);
    ++depth;
    return true;
  }
  bool leave() {
    --depth;
    return true;
  }
  // A key cannot pass for a bracket.
  bool note_key(Text key) { return note(key.find_first_of("{[.") == Text::npos ? key : "?"); }

  static bool on_document_begin(Error& /*error*/) { return true; }
  static bool on_document_end(Error& /*error*/) { return true; }
  bool on_object_begin(Error& /*error*/) { return enter("{"); }
  bool on_object_end(std::size_t /*size*/, Error& /*error*/) { return leave(); }
  bool on_array_begin(Error& /*error*/) { return enter("["); }
  bool on_array_end(std::size_t /*size*/, Error& /*error*/) { return leave(); }
  bool on_key_part(Text key, std::size_t /*size*/, Error& /*error*/) { return note_key(key); }
  bool on_key(Text key, std::size_t /*size*/, Error& /*error*/) { return note_key(key); }
  static bool on_string_part(Text /*text*/, std::size_t /*size*/, Error& /*error*/) { return true; }
  bool on_string(Text /*text*/, std::size_t /*size*/, Error& /*error*/) { return note("."); }
  static bool on_number_part(Text /*text*/, Error& /*error*/) { return true; }
  bool on_int64(std::int64_t /*number*/, Text /*text*/, Error& /*error*/) { return note("."); }
  bool on_uint64(std::uint64_t /*number*/, Text /*text*/, Error& /*error*/) { return note("."); }
  bool on_double(double /*number*/, Text /*text*/, Error& /*error*/) { return note("."); }
  bool on_bool(bool /*flag*/, Error& /*error*/) { return note("."); }
  bool on_null(Error& /*error*/) { return note("."); }
  static bool on_comment_part(Text /*text*/, Error& /*error*/) { return true; }
  static bool on_comment(Text /*text*/, Error& /*error*/) { return true; }

  std::string text;
  std::size_t depth = 0;
};

std::string outline_of(std::string_view text, boost::json::error_code& error) {
  boost::json::parse_options options;
  options.max_depth = kMaxCallDepth;
  boost::json::basic_parser<Outline> parser(options);
  const std::size_t taken = parser.write_some(false, text.data(), text.size(), error);
  if (!error && taken < text.size()) error = boost::json::error::extra_data;
  return error ? "" : parser.handler().text;
}

}  // namespace

bool is_function_name(std::string_view name) {
  static const RE2 kName(R"([A-Za-z_]\w{0,127})");
  return RE2::FullMatch(re2::StringPiece(name.data(), name.size()), kName) &&
         !name.starts_with("__");
}

std::optional<std::string> fault_in_arguments(std::string_view text) {
  boost::json::error_code error;
  const std::string outline = outline_of(text, error);
  if (error) return "they are not JSON: " + error.message();
  if (outline != "{args[kwargs{" || text.find_first_of("\r\n") != std::string_view::npos) {
    return "they are not one line that holds `args` and `kwargs`";
  }
  return std::nullopt;
}

std::optional<AnswerKind> kind_of_answer(std::string_view text) {
  boost::json::error_code error;
  const std::string outline = outline_of(text, error);
  if (outline == "{error{") return AnswerKind::error;
  if (outline == "{value." || outline == "{value[" || outline == "{value{")
    return AnswerKind::value;
  return std::nullopt;
}

std::string failure_answer(std::string_view message) {
  boost::json::object answer;
  answer["error"] = {{"type", "RuntimeError"}, {"message", "importgate: " + std::string(message)}};
  return boost::json::serialize(answer);
}

}  // namespace importgate
