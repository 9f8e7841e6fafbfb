#include "analyzer/report/excerpt.h"

#include <algorithm>

#include "analyzer/report/safe_text.h"
#include "analyzer/report/utf8.h"

namespace importgate {
namespace {

// In characters, around the start of the finding.
constexpr std::uint32_t kMostBefore = 80;
constexpr std::uint32_t kMostAfter = 100;
constexpr std::string_view kEllipsis = "...";
constexpr std::string_view kTab = "    ";

bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0) == 0x80;
}

bool at_line_end(std::string_view rest) {
  return rest.empty() || rest.front() == '\n';
}

// Moves one character from `rest` to `shown`, and gives the cells it takes there.
std::size_t show_character(std::string_view& rest, std::string& shown) {
  const Utf8Character character = take_character(rest);
  const std::string safe =
      character.code == '\t' ? std::string(kTab) : escape_controls(character.bytes);
  shown += safe;
  return safe == character.bytes ? static_cast<std::size_t>(utf8proc_charwidth(character.code))
                                 : safe.size();
}

}  // namespace

bool ExcerptCutter::seek(std::uint32_t line, std::uint32_t column) {
  if (line < line_) *this = ExcerptCutter(text_);
  for (; line_ < line; ++line_) {
    const std::size_t end = text_.find('\n', offset_);
    if (end == std::string_view::npos) return false;
    offset_ = end + 1;
    column_ = 1;
  }
  for (; column_ > std::max(column, 1U) && offset_ > 0; --column_) {
    do {
      --offset_;
    } while (offset_ > 0 && continues_character(text_[offset_]));
  }
  std::string_view rest = text_.substr(offset_);
  for (; column_ < column && !at_line_end(rest); ++column_) take_character(rest);
  offset_ = text_.size() - rest.size();
  return !rest.empty() || column_ > 1;
}

std::optional<Excerpt> ExcerptCutter::cut(const Finding& finding) {
  const std::uint32_t first = finding.column > kMostBefore ? finding.column - kMostBefore : 1;
  if (!seek(finding.line, first)) return std::nullopt;

  Excerpt excerpt{.width = 0};
  if (column_ > 1) {
    excerpt.text = kEllipsis;
    excerpt.indent = kEllipsis.size();
  }
  std::string_view rest = text_.substr(offset_);
  for (std::uint32_t column = column_; column < finding.column + kMostAfter && !at_line_end(rest);
       ++column) {
    const std::size_t cells = show_character(rest, excerpt.text);
    if (column < finding.column) {
      excerpt.indent += cells;
    } else if (finding.end_line > finding.line || column < finding.end_column) {
      excerpt.width += cells;
    }
  }
  if (!at_line_end(rest)) excerpt.text += kEllipsis;
  excerpt.width = std::max<std::size_t>(excerpt.width, 1);
  return excerpt;
}

}  // namespace importgate
