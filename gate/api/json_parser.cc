#include "gate/api/json_parser.h"

#include <fmt/format.h>

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/value_stack.hpp>
#include <utility>

#include "analyzer/byte_order_mark.h"
#include "gate/api/request_json.h"
#include "gate/digest.h"
#include "gate/refusal.h"
#include "gate/units.h"

namespace importgate::server {
namespace {

namespace json = boost::json;
using json::error_code;
using json::string_view;

constexpr std::size_t kDeepest = 16;
// A value takes a dozen times the memory of its shortest text.
constexpr std::size_t kMostValues = 32'768;
// Of keys and strings, which are copied more than once. The longest valid request has less.
constexpr std::size_t kMostTextBytes = 4 * kMebibyte;

[[noreturn]] void refuse(const std::string& message) {
  throw Refusal(Refusal::Reason::request, message);
}

class Base64Decoder {
 public:
  void append(std::string_view text) {
    if (!is_valid_) return;
    letters_ += text;
    std::erase_if(letters_, [](char c) { return c == '\n' || c == '\r'; });
    const std::string_view groups = std::string_view(letters_).substr(0, letters_.size() / 4 * 4);
    if (groups.empty()) return;
    const auto decoded = decode_base64(groups);
    is_valid_ = decoded && !is_padded_;
    is_padded_ = groups.ends_with('=');
    if (is_valid_) bytes_.append(*decoded);
    letters_.erase(0, groups.size());
  }

  std::optional<std::string> finish() {
    return is_valid_ && letters_.empty() ? std::optional(bytes_.take()) : std::nullopt;
  }

 private:
  // Fewer than a group of four, between calls.
  std::string letters_;
  ChunkedBytes bytes_;
  bool is_valid_ = true;
  bool is_padded_ = false;
};

// A handler for json::basic_parser, which builds a value as json::parser does, except that files'
// contents are decoded as they pass.
class BodyBuilder {
 public:
  // NOLINTBEGIN(readability-identifier-naming): Boost.JSON fixes the names.
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_string_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = SIZE_MAX;
  // NOLINTEND(readability-identifier-naming)

  bool on_document_begin(error_code& /*error*/) {
    stack_.reset();
    return true;
  }
  bool on_array_begin(error_code& /*error*/) { return enter(); }
  bool on_object_begin(error_code& /*error*/) { return enter(); }
  bool on_array_end(std::size_t size, error_code& /*error*/) {
    stack_.push_array(size);
    return leave(size);
  }
  bool on_object_end(std::size_t size, error_code& /*error*/) {
    stack_.push_object(size);
    return leave(size);
  }

  bool on_key_part(string_view part, std::size_t /*size*/, error_code& /*error*/) {
    count_text(part);
    key_ += part;
    return true;
  }
  bool on_key(string_view part, std::size_t size, error_code& error) {
    on_key_part(part, size, error);
    stack_.push_key(key_);
    path_.back() = std::exchange(key_, {});
    ++keys_;
    return true;
  }
  bool on_string_part(string_view part, std::size_t /*size*/, error_code& /*error*/) {
    if (is_in_file_content() || is_in("stdin_base64") || is_in_list("stdins_base64")) {
      decoder_.append(part);
    } else if (is_in("stdin") || is_in_list("stdins")) {
      plain_input_.append(part);
    } else {
      count_text(part);
      stack_.push_chars(part);
    }
    return true;
  }
  bool on_string(string_view part, std::size_t /*size*/, error_code& /*error*/) {
    if (is_in_file_content()) {
      decoder_.append(std::exchange(part, {}));
      file_contents_.push_back(std::exchange(decoder_, {}).finish());
    } else if (is_in("stdin_base64")) {
      decoder_.append(std::exchange(part, {}));
      standard_input_ = std::exchange(decoder_, {}).finish();
    } else if (is_in("stdin")) {
      plain_input_.append(std::exchange(part, {}));
      standard_input_ = plain_input_.take();
    } else if (is_in_list("stdins_base64")) {
      decoder_.append(std::exchange(part, {}));
      batch_inputs_.push_back(std::exchange(decoder_, {}).finish());
    } else if (is_in_list("stdins")) {
      plain_input_.append(std::exchange(part, {}));
      batch_inputs_.emplace_back(std::exchange(plain_input_, {}).take());
    }
    count_text(part);
    stack_.push_string(part);
    return count_value();
  }

  bool on_int64(std::int64_t number, string_view /*text*/, error_code& /*error*/) {
    stack_.push_int64(number);
    return count_value();
  }
  bool on_uint64(std::uint64_t number, string_view /*text*/, error_code& /*error*/) {
    stack_.push_uint64(number);
    return count_value();
  }
  bool on_double(double number, string_view /*text*/, error_code& /*error*/) {
    stack_.push_double(number);
    return count_value();
  }
  bool on_bool(bool truth, error_code& /*error*/) {
    stack_.push_bool(truth);
    return count_value();
  }
  bool on_null(error_code& /*error*/) {
    stack_.push_null();
    return count_value();
  }

  static bool on_document_end(error_code& /*error*/) { return true; }
  static bool on_number_part(string_view /*text*/, error_code& /*error*/) { return true; }
  static bool on_comment_part(string_view /*text*/, error_code& /*error*/) { return true; }
  static bool on_comment(string_view /*text*/, error_code& /*error*/) { return true; }

  std::size_t keys() const { return keys_; }
  ParsedBody release() {
    return {stack_.release(), std::move(file_contents_), std::move(standard_input_),
            std::move(batch_inputs_)};
  }

 private:
  bool enter() {
    path_.emplace_back();
    return true;
  }
  bool leave(std::size_t size) {
    path_.pop_back();
    return size > 0 || count_value();
  }
  bool is_in(std::string_view field) const { return path_.size() == 1 && path_[0] == field; }
  bool is_in_list(std::string_view field) const { return path_.size() == 2 && path_[0] == field; }
  bool is_in_file_content() const {
    return is_in_list("files") ||
           (path_.size() == 3 && path_[0] == "files" && path_[2] == "content_base64");
  }
  // Counts the leaves. kDeepest bounds the other values in proportion.
  bool count_value() {
    if (++values_ > kMostValues) {
      refuse(fmt::format("the body holds more than {} JSON values", kMostValues));
    }
    return true;
  }
  void count_text(string_view part) {
    text_bytes_ += part.size();
    if (text_bytes_ > kMostTextBytes) {
      refuse(
          fmt::format("the body holds over {} of text besides its files' contents; for code, the "
                      "most is {}. Pass data as input files",
                      format_size(kMostTextBytes), format_size(kMaxCodeBytes)));
    }
  }

  json::value_stack stack_;
  // For each open array or object, the key of the member that is being read.
  std::vector<std::string> path_;
  std::string key_;
  Base64Decoder decoder_;
  std::vector<std::optional<std::string>> file_contents_;
  ChunkedBytes plain_input_;
  std::optional<std::string> standard_input_;
  std::vector<std::optional<std::string>> batch_inputs_;
  std::size_t keys_ = 0;
  std::size_t values_ = 0;
  std::size_t text_bytes_ = 0;
};

// Recursion ends at kDeepest.
std::size_t count_keys(const json::value& value) {
  std::size_t count = 0;
  if (const json::array* array = value.if_array()) {
    for (const json::value& item : *array) count += count_keys(item);
  } else if (const json::object* object = value.if_object()) {
    for (const auto& member : *object) count += 1 + count_keys(member.value());
  }
  return count;
}

void skip_preamble(std::string_view& first_piece) {
  // As Windows tools save it.
  skip_byte_order_mark(first_piece);
  if (first_piece.substr(0, 4).find('\0') != std::string_view::npos) {
    refuse("the body must be JSON in UTF-8, and seems to be UTF-16 or binary");
  }
}

}  // namespace

ParsedBody parse_body(ChunkedBytes body) {
  json::parse_options options;
  options.max_depth = kDeepest;
  json::basic_parser<BodyBuilder> parser(options);
  std::size_t offset = 0;
  const auto feed = [&](std::string_view piece, bool has_more) {
    error_code error;
    const std::size_t taken =
        parser.write_some(has_more, std::to_address(piece.begin()), piece.size(), error);
    offset += taken;
    if (!error && taken < piece.size()) error = json::error::extra_data;
    if (error == json::error::too_deep) {
      refuse(fmt::format("the body is nested more than {} deep", kDeepest));
    }
    if (error) {
      refuse(fmt::format("the body is not JSON in UTF-8: {} at byte {}", error.message(), offset));
    }
  };
  body.drain([&](std::string_view piece) {
    if (offset == 0) skip_preamble(piece);
    feed(piece, true);
  });
  feed("", false);

  ParsedBody parsed = parser.handler().release();
  // The parser keeps the last of two, and a proxy that inspects requests may go by the first.
  if (count_keys(parsed.value) != parser.handler().keys()) refuse("a key comes twice in the body");
  return parsed;
}

}  // namespace importgate::server
