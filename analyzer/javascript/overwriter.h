// Edits a text without moving its lines.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <string_view>

#include "analyzer/javascript/dialect_parser.h"
#include "analyzer/javascript/strip_types.h"

namespace importgate::javascript {

// Every offset is in the original text.
class Overwriter {
 public:
  explicit Overwriter(std::string_view original) : original_(original), text_(original) {}

  std::string_view original() const { return original_; }
  std::string_view written(TSNode node) const {
    const Span span = span_of(node);
    return original_.substr(span.begin, span.end - span.begin);
  }

  void blank(Span span) {
    std::replace_if(
        text_.begin() + span.begin, text_.begin() + span.end,
        [](char byte) { return byte != '\n'; }, ' ');
  }
  void blank(TSNode node) { blank(span_of(node)); }
  // Leaves a semicolon, or the statements on either side could run together.
  void remove_statement(TSNode node) {
    blank(node);
    put(span_of(node).begin, ';');
  }
  bool is_blank(std::size_t offset) const { return text_[offset] == ' '; }
  void put(std::size_t offset, char byte) { text_[offset] = byte; }
  // After whatever was inserted there before. `addition` has no line break.
  void insert(std::size_t offset, std::string_view addition) { additions_[offset] += addition; }
  void replace(Span span, std::string_view addition) {
    blank(span);
    insert(span.begin, addition);
  }

  void finish(Stripped& result) const {
    std::size_t copied = 0;
    for (const auto& [offset, addition] : additions_) {
      result.text.append(text_, copied, offset - copied);
      const auto begin = static_cast<std::uint32_t>(result.text.size());
      result.text += addition;
      result.insertions.push_back(
          {offset, {begin, static_cast<std::uint32_t>(result.text.size())}});
      copied = offset;
    }
    result.text.append(text_, copied);
  }

 private:
  std::string_view original_;
  std::string text_;
  std::map<std::size_t, std::string> additions_;
};

}  // namespace importgate::javascript
