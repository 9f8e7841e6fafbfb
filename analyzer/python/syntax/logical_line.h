// The tokens of one logical line: what the lexer makes, and the later steps check and repair.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "analyzer/python/syntax/keywords.h"

namespace importgate {

enum class TokenKind : std::uint8_t {
  name,      // soft keywords too
  keyword,   // but for the constants
  constant,  // a number, None, True, False or ...
  string_start,
  string_text,  // a format specification's too
  string_end,
  field_open,  // the { of a replacement field
  open,
  close,
  comma,
  colon,
  semicolon,
  assign,
  augmented_assign,
  arrow,
  conversion,  // the ! in a replacement field
  walrus,
  star,
  double_star,
  other_operator,
};

struct Token {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  // The index of the token that matches a bracket or a quote, else the token's own.
  std::uint32_t partner = 0;
  TokenKind kind = TokenKind::name;
  Keyword keyword = kNoKeyword;
  // Repairs: what the grammar reads as the first byte, if not 0, and whether it reads the token.
  char first_byte = 0;
  bool dropped = false;
};

struct Indent {
  std::uint32_t width = 0;       // with a tab stop every 8 columns
  std::uint32_t characters = 0;  // with a tab as 1 column
};

struct LogicalLine {
  std::string_view source;  // the whole text
  Indent indent;
  std::vector<Token> tokens;  // never empty
  bool has_only_ascii_names = true;
  // What the lexer found among the tokens, so that most lines need not be searched.
  KeywordSet keywords;
  std::uint32_t kinds = 0;  // a bit for each TokenKind

  bool has(TokenKind kind) const { return ((kinds >> static_cast<unsigned>(kind)) & 1U) != 0; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(tokens.size()); }

  // These three take any index: past either end there is no token.
  std::string_view text(std::uint32_t index) const {
    if (index >= size()) return {};
    return {source.data() + tokens[index].begin, tokens[index].end - tokens[index].begin};
  }
  bool is(std::uint32_t index, TokenKind kind) const {
    return index < size() && tokens[index].kind == kind;
  }
  bool is_keyword(std::uint32_t index, KeywordSet any_of) const {
    return index < size() && any_of.contains(tokens[index].keyword);
  }

  // The next token at the same level of nesting.
  std::uint32_t after(std::uint32_t index) const {
    return (tokens[index].partner > index ? tokens[index].partner : index) + 1;
  }
  // The first token of a kind at the level of `begin`, or `end`.
  std::uint32_t find(TokenKind kind, std::uint32_t begin, std::uint32_t end) const {
    if (!has(kind)) return end;
    while (begin < end && tokens[begin].kind != kind) begin = after(begin);
    return begin < end ? begin : end;
  }
};

}  // namespace importgate
