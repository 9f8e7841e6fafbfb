#include <algorithm>
#include <boost/json/basic_parser_impl.hpp>
#include <set>
#include <utility>

#include "analyzer/policy/document.h"
#include "analyzer/policy/spelling.h"

namespace importgate {
namespace {

namespace json = boost::json;
using ErrorCode = boost::system::error_code;

// Boost's own tree keeps no lines, and drops all but one of a repeated key.
class TreeBuilder {
 public:
  static constexpr std::size_t max_object_size = -1;
  static constexpr std::size_t max_array_size = -1;
  static constexpr std::size_t max_key_size = -1;
  static constexpr std::size_t max_string_size = -1;

  TreeBuilder(std::string_view file, RepeatedKeys repeated) : file_(file), repeated_(repeated) {}

  void start_line() { ++line_; }
  std::size_t line() const { return line_; }
  Value take_root() { return std::move(open_.front().items.front()); }

  bool on_object_begin(ErrorCode&) { return open(Value::Type::table); }
  bool on_array_begin(ErrorCode&) { return open(Value::Type::list); }
  bool on_object_end(std::size_t, ErrorCode&) {
    if (repeated_ == RepeatedKeys::last_wins) {
      std::ranges::reverse(open_.back().items);
      return close();
    }
    std::set<std::string_view> keys;
    for (const Value& member : open_.back().items) {
      if (!keys.insert(member.key).second) {
        fail_at(file_, member.line,
                "the key " + backticked(member.key) + " comes twice; merge the two");
      }
    }
    return close();
  }
  bool on_array_end(std::size_t, ErrorCode&) { return close(); }
  bool on_key_part(json::string_view part, std::size_t, ErrorCode&) {
    key_.append(part.data(), part.size());
    key_line_ = line_;
    return true;
  }
  bool on_key(json::string_view part, std::size_t size, ErrorCode& error) {
    return on_key_part(part, size, error);
  }
  bool on_string_part(json::string_view part, std::size_t, ErrorCode&) {
    string_.append(part.data(), part.size());
    return true;
  }
  bool on_string(json::string_view part, std::size_t size, ErrorCode& error) {
    on_string_part(part, size, error);
    return add(Value::Type::string, std::exchange(string_, {}));
  }
  bool on_int64(std::int64_t number, json::string_view, ErrorCode&) {
    return add(Value::Type::integer, std::to_string(number));
  }
  bool on_uint64(std::uint64_t number, json::string_view, ErrorCode&) {
    return add(Value::Type::integer, std::to_string(number));
  }
  bool on_double(double, json::string_view, ErrorCode&) { return add(Value::Type::decimal, {}); }
  bool on_bool(bool flag, ErrorCode&) { return add(Value::Type::boolean, flag ? "true" : "false"); }
  bool on_null(ErrorCode&) { return add(Value::Type::null, {}); }

  static bool on_document_begin(ErrorCode&) { return true; }
  static bool on_document_end(ErrorCode&) { return true; }
  static bool on_number_part(json::string_view, ErrorCode&) { return true; }
  static bool on_comment_part(json::string_view, ErrorCode&) { return true; }
  static bool on_comment(json::string_view, ErrorCode&) { return true; }

 private:
  Value next_value(Value::Type type, std::string text) {
    const bool member = open_.back().type == Value::Type::table;
    return {type, member ? key_line_ : line_, std::exchange(key_, {}), std::move(text)};
  }
  bool add(Value::Type type, std::string text) {
    open_.back().items.push_back(next_value(type, std::move(text)));
    return true;
  }
  bool open(Value::Type type) {
    open_.push_back(next_value(type, {}));
    return true;
  }
  bool close() {
    Value finished = std::move(open_.back());
    open_.pop_back();
    open_.back().items.push_back(std::move(finished));
    return true;
  }

  std::string_view file_;
  RepeatedKeys repeated_;
  std::vector<Value> open_{1};  // the first holds the root
  std::string key_;
  std::string string_;
  std::size_t line_ = 0;
  std::size_t key_line_ = 0;
};

}  // namespace

Value parse_json_document(std::string_view text, std::string_view file, RepeatedKeys repeated,
                          JsonSyntax syntax) {
  json::parse_options options;
  options.allow_comments = syntax == JsonSyntax::lenient;
  options.allow_trailing_commas = syntax == JsonSyntax::lenient;
  options.max_depth = kDeepestDocument;
  json::basic_parser<TreeBuilder> parser(options, file, repeated);
  TreeBuilder& builder = parser.handler();

  // The parser reports no positions, so it is given one line at a time.
  ErrorCode error;
  std::string line;
  do {
    line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    line += '\n';
    builder.start_line();
    const std::size_t used = parser.write_some(!text.empty(), line.data(), line.size(), error);
    if (error == json::error::incomplete) {
      fail_at(file, builder.line(), "not valid JSON: it is cut short");
    }
    if (!error && used < line.size()) error = json::error::extra_data;
    if (error) {
      // After a malformed comment, Boost 1.81 gives a count that is not within the line.
      const std::string_view rest =
          std::string_view(line).substr(used < line.size() ? used : 0, 30);
      fail_at(file, builder.line(),
              "not valid JSON: " + error.message() + " near " +
                  backticked(rest.substr(0, rest.find('\n'))));
    }
  } while (!text.empty());
  return builder.take_root();
}

}  // namespace importgate
