// Splits text into logical lines and tokens where CPython 3.12 and later do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "analyzer/python/syntax/logical_line.h"

namespace importgate {

// A token can take 500 bytes of trees, so the size alone would let a scan take gigabytes.
inline constexpr std::size_t kMaxPythonTokens = 1'000'000;

class PythonLexer {
 public:
  explicit PythonLexer(std::string_view text) : text_(text) { line_.source = text; }

  // The next line that holds code, valid until the next call; null at the end. Throws SyntaxFault.
  LogicalLine* next_line();

 private:
  struct Quoting {
    std::string_view quote;  // one quote character or three
    bool raw = false;
    std::uint32_t start_token = 0;
  };
  // Something that is open and waits for its end.
  struct Nest {
    enum class Kind { bracket, formatted_string, field, format_specification };
    Kind kind = Kind::bracket;
    std::uint32_t token = 0;
    Quoting quoting;  // of the string that a field is in
  };

  char peek(std::size_t ahead = 0) const;
  bool in(Nest::Kind kind) const;
  void emit(TokenKind kind, std::size_t end, Keyword keyword = kNoKeyword);
  void emit_text(std::size_t end);
  void emit_closer(TokenKind kind, std::size_t end, std::uint32_t opener);

  void read_indent();
  void skip_continuation();
  bool read_code();
  void read_name_or_string();
  void read_operator();
  void open_bracket(TokenKind token_kind, Nest::Kind nest_kind, Quoting quoting);
  void close_bracket();

  void read_string(std::size_t quote_offset);
  void read_formatted_text();
  std::size_t end_of_formatted_text() const;
  std::size_t end_of_formatted_escape(std::size_t backslash) const;
  [[noreturn]] void fail_unterminated(const Quoting& quoting) const;
  [[noreturn]] void fail_unclosed(const Nest& nest) const;

  std::string_view text_;
  std::size_t offset_ = 0;
  LogicalLine line_;
  std::vector<Nest> nests_;
  std::size_t open_strings_ = 0;
  std::size_t token_count_ = 0;
};

}  // namespace importgate
