#include "analyzer/python/syntax/lexer.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/python/syntax/tokens.h"
#include "analyzer/python/syntax/words.h"
#include "analyzer/source/syntax_fault.h"

namespace importgate {
namespace {

// CPython's own limits.
constexpr std::size_t kMaxBrackets = 200;
constexpr std::size_t kMaxFormattedStrings = 149;
constexpr std::uint32_t kTabStop = 8;

bool is_string_prefix(std::string_view word) {
  if (word.size() == 1) return word.find_first_of("rRuUbBfFtT") == 0;
  if (word.size() != 2) return false;
  const std::size_t raw = word.find_first_of("rR");
  return raw != std::string_view::npos && word.find_first_of("bBfFtT") == 1 - raw;
}

char closer_of(char opener) {
  if (opener == '(') return ')';
  return opener == '[' ? ']' : '}';
}

[[noreturn, gnu::cold]] void fail_too_long(std::size_t begin, std::size_t end) {
  throw SyntaxFault(begin, end,
                    fmt::format("the code has more than {} tokens: keep data in files or strings",
                                kMaxPythonTokens),
                    SourceError::Cause::too_deep);
}

}  // namespace

LogicalLine* PythonLexer::next_line() {
  line_.tokens.clear();
  line_.has_only_ascii_names = true;
  line_.keywords = {};
  line_.kinds = 0;
  while (line_.tokens.empty() && offset_ < text_.size()) {
    read_indent();
    for (bool more = true; more;) {
      if (in(Nest::Kind::formatted_string) || in(Nest::Kind::format_specification)) {
        read_formatted_text();
      } else {
        more = read_code();
      }
    }
  }
  return line_.tokens.empty() ? nullptr : &line_;
}

char PythonLexer::peek(std::size_t ahead) const {
  return offset_ + ahead < text_.size() ? text_[offset_ + ahead] : '\0';
}

bool PythonLexer::in(Nest::Kind kind) const {
  return !nests_.empty() && nests_.back().kind == kind;
}

inline void PythonLexer::emit(TokenKind kind, std::size_t end, Keyword keyword) {
  if (++token_count_ > kMaxPythonTokens) fail_too_long(offset_, end);
  line_.tokens.push_back({static_cast<std::uint32_t>(offset_), static_cast<std::uint32_t>(end),
                          line_.size(), kind, keyword});
  line_.kinds |= 1U << static_cast<unsigned>(kind);
  offset_ = end;
}

void PythonLexer::emit_text(std::size_t end) {
  if (end > offset_) emit(TokenKind::string_text, end);
}

void PythonLexer::emit_closer(TokenKind kind, std::size_t end, std::uint32_t opener) {
  line_.tokens[opener].partner = line_.size();
  emit(kind, end);
  line_.tokens.back().partner = opener;
}

void PythonLexer::read_indent() {
  Indent indent;
  // The first backslash that has any indentation before it settles the line's.
  std::uint32_t continued_width = 0;
  while (true) {
    if (peek() == '\\') {
      if (continued_width == 0) continued_width = indent.width;
      skip_continuation();
      continue;
    }
    if (peek() == ' ') {
      const std::size_t end = std::min(text_.find_first_not_of(' ', offset_), text_.size());
      const auto spaces = static_cast<std::uint32_t>(end - offset_);
      indent = {indent.width + spaces, indent.characters + spaces};
      offset_ = end - 1;
    } else if (peek() == '\t') {
      indent = {(indent.width / kTabStop + 1) * kTabStop, indent.characters + 1};
    } else if (peek() == '\f') {
      indent = {};
    } else {
      break;
    }
    ++offset_;
  }
  line_.indent = continued_width == 0 ? indent : Indent{continued_width, continued_width};
}

void PythonLexer::skip_continuation() {
  if (offset_ + 1 < text_.size() && peek(1) != '\n') {
    throw SyntaxFault(offset_, offset_ + 1,
                      peek(1) == 'n'
                          ? "\\n outside a string: write a real line break"
                          : "outside a string, a backslash must be the last character of its line");
  }
  if (offset_ + 2 >= text_.size()) {
    throw SyntaxFault(offset_, offset_ + 1, "the backslash continues the line, but the text ends");
  }
  offset_ += 2;
}

// Reads one token or one stretch of space, after any single space. False at the end of the logical
// line.
bool PythonLexer::read_code() {
  offset_ += peek() == ' ' ? 1 : 0;
  if (offset_ >= text_.size()) {
    if (!nests_.empty()) fail_unclosed(nests_.back());
    return false;
  }
  switch (peek()) {
    case ' ':
    case '\t':
    case '\f':
      while (peek() == ' ' || peek() == '\t' || peek() == '\f') ++offset_;
      break;
    case '\n':
      ++offset_;
      return !nests_.empty();
    case '#':
      offset_ = std::min(text_.find('\n', offset_), text_.size());
      break;
    case '\\':
      skip_continuation();
      break;
    case '\'':
    case '"':
      read_string(offset_);
      break;
    case '(':
    case '[':
    case '{':
      open_bracket(TokenKind::open, Nest::Kind::bracket, {});
      break;
    case ')':
    case ']':
    case '}':
      close_bracket();
      break;
    default:
      if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) {
        emit(TokenKind::constant, scan_number(text_, offset_).end);
      } else if (is_name_byte(peek())) {
        read_name_or_string();
      } else {
        read_operator();
      }
  }
  return true;
}

void PythonLexer::read_name_or_string() {
  const Word word = scan_name(text_, offset_);
  if (!word.is_ascii) line_.has_only_ascii_names = false;
  const char next = peek(word.end - offset_);
  if ((next == '\'' || next == '"') &&
      is_string_prefix(text_.substr(offset_, word.end - offset_))) {
    read_string(word.end);
  } else {
    emit(word.kind, word.end, word.keyword);
    line_.keywords.add(word.keyword);
  }
}

void PythonLexer::read_operator() {
  if (peek() == ':' && in(Nest::Kind::field)) {
    emit(TokenKind::colon, offset_ + 1);
    nests_.back().kind = Nest::Kind::format_specification;
    return;
  }
  const Word word = scan_operator(text_, offset_);
  if (word.kind == TokenKind::conversion && !in(Nest::Kind::field)) {
    throw SyntaxFault(offset_, word.end,
                      line_.tokens.empty()
                          ? "a shell command (!...) works only in a notebook: remove the line"
                          : "'!' is not a Python operator: write 'not' or '!='");
  }
  emit(word.kind, word.end);
}

void PythonLexer::open_bracket(TokenKind token_kind, Nest::Kind nest_kind, Quoting quoting) {
  if (nests_.size() - open_strings_ >= kMaxBrackets) {
    throw SyntaxFault(offset_, offset_ + 1,
                      fmt::format("brackets are nested more than {} deep", kMaxBrackets),
                      SourceError::Cause::too_deep);
  }
  nests_.push_back({nest_kind, line_.size(), quoting});
  emit(token_kind, offset_ + 1);
}

void PythonLexer::close_bracket() {
  if (nests_.empty()) {
    throw SyntaxFault(offset_, offset_ + 1, fmt::format("unmatched '{}': nothing is open", peek()));
  }
  const std::uint32_t opener = nests_.back().token;
  const char opened = line_.text(opener).front();
  if (peek() != closer_of(opened)) {
    throw SyntaxFault(offset_, offset_ + 1,
                      fmt::format("'{}' does not match the '{}' that is open: close that with '{}'",
                                  peek(), opened, closer_of(opened)));
  }
  nests_.pop_back();
  emit_closer(TokenKind::close, offset_ + 1, opener);
}

void PythonLexer::read_string(std::size_t quote_offset) {
  const StringPrefix prefix = python_string_prefix(text_.substr(offset_, quote_offset - offset_));
  const std::string_view three = text_.substr(quote_offset, 3);
  const std::string_view quote = three == "'''" || three == R"(""")" ? three : three.substr(0, 1);
  const Quoting quoting{quote, prefix.raw, line_.size()};
  emit(TokenKind::string_start, quote_offset + quote.size());

  if (prefix.formatted || prefix.is_template) {
    if (++open_strings_ > kMaxFormattedStrings) {
      throw SyntaxFault(line_.tokens.back().begin, offset_,
                        fmt::format("f-strings are nested more than {} deep", kMaxFormattedStrings),
                        SourceError::Cause::too_deep);
    }
    nests_.push_back({Nest::Kind::formatted_string, quoting.start_token, quoting});
    return;
  }
  const auto is_escaped = [&](std::size_t at) {
    return (at - 1 - text_.find_last_not_of('\\', at - 1)) % 2 == 1;
  };
  std::size_t end = text_.find(quote, offset_);
  while (end != std::string_view::npos && is_escaped(end)) end = text_.find(quote, end + 1);
  const std::string_view before = text_.substr(0, end);
  std::size_t line_end = quote.size() == 1 ? before.find('\n', offset_) : std::string_view::npos;
  while (line_end != std::string_view::npos && is_escaped(line_end)) {
    line_end = before.find('\n', line_end + 1);
  }
  if (end == std::string_view::npos || line_end != std::string_view::npos)
    fail_unterminated(quoting);
  emit_text(end);
  emit_closer(TokenKind::string_end, end + quote.size(), quoting.start_token);
}

// Reads an f-string's text or a format specification, and whatever ends it.
void PythonLexer::read_formatted_text() {
  emit_text(end_of_formatted_text());
  const Nest nest = nests_.back();
  const bool in_specification = nest.kind == Nest::Kind::format_specification;
  if (peek() == '{') {
    open_bracket(TokenKind::field_open, Nest::Kind::field, nest.quoting);
  } else if (in_specification && peek() == '}') {
    close_bracket();
  } else if (in_specification && peek() == '\n') {
    nests_.back().kind = Nest::Kind::field;  // as in 3.12, which lets the } stand on the next line
  } else if (in_specification) {
    fail_unclosed(nest);
  } else if (peek() == '}') {
    throw SyntaxFault(offset_, offset_ + 1, "a single '}' in an f-string: write '}}' for a brace");
  } else if (peek() == nest.quoting.quote[0]) {
    nests_.pop_back();
    --open_strings_;
    emit_closer(TokenKind::string_end, offset_ + nest.quoting.quote.size(), nest.token);
  } else {
    fail_unterminated(nest.quoting);
  }
}

std::size_t PythonLexer::end_of_formatted_text() const {
  const std::string_view quote = nests_.back().quoting.quote;
  const bool braces_double = in(Nest::Kind::formatted_string);
  std::size_t end = offset_;
  while (end < text_.size()) {
    const char byte = text_[end];
    if (byte == '{' || byte == '}') {
      if (!braces_double || end + 1 == text_.size() || text_[end + 1] != byte) break;
      end += 2;
    } else if (byte == '\\') {
      end = end_of_formatted_escape(end);
    } else if ((byte == '\n' && quote.size() == 1) || text_.substr(end).starts_with(quote)) {
      break;
    } else {
      ++end;
    }
  }
  return end;
}

std::size_t PythonLexer::end_of_formatted_escape(std::size_t backslash) const {
  const std::string_view rest = text_.substr(backslash + 1);
  // A backslash does not stop a brace from opening a field.
  if (rest.empty() || rest[0] == '{' || rest[0] == '}') return backslash + 1;
  if (nests_.back().quoting.raw || !rest.starts_with("N{")) return backslash + 2;
  const std::size_t closer = rest.find_first_of("{}'\"\\\n", 2);
  if (closer == std::string_view::npos || rest[closer] != '}') {
    throw SyntaxFault(backslash, backslash + 3, "\\N{ needs a character's name and then '}'");
  }
  return backslash + closer + 2;
}

void PythonLexer::fail_unterminated(const Quoting& quoting) const {
  // In f"{x", what seems to open a string was meant to end one.
  if (in(Nest::Kind::field) && nests_.back().quoting.quote == quoting.quote) {
    fail_unclosed(nests_.back());
  }
  const Token& start = line_.tokens[quoting.start_token];
  throw SyntaxFault(
      start.begin, start.end,
      quoting.quote.size() == 1
          ? fmt::format("unterminated string: close it with {} on this line, or use triple quotes",
                        quoting.quote)
          : fmt::format("unterminated triple-quoted string: close it with {}", quoting.quote));
}

void PythonLexer::fail_unclosed(const Nest& nest) const {
  const Token& opener = line_.tokens[nest.token];
  const char opened = text_[opener.begin];
  throw SyntaxFault(
      opener.begin, opener.end,
      nest.kind == Nest::Kind::bracket
          ? fmt::format("'{}' was never closed: add the '{}'", opened, closer_of(opened))
          : "'{' in an f-string was never closed: add the '}', or write '{{' for a brace");
}

}  // namespace importgate
