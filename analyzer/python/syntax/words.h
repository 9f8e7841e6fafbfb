// Finds the end and the kind of a name, a number or an operator. Each throws SyntaxFault.
#pragma once

#include <cstddef>
#include <string_view>

#include "analyzer/python/syntax/logical_line.h"

namespace importgate {

struct Word {
  std::size_t end = 0;
  TokenKind kind = TokenKind::name;
  Keyword keyword = kNoKeyword;
  bool is_ascii = true;
};

constexpr bool is_digit(char byte) {
  return byte >= '0' && byte <= '9';
}

constexpr bool is_ascii_alphanumeric(char byte) {
  return is_digit(byte) || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

constexpr bool is_ascii(char byte) {
  return static_cast<unsigned char>(byte) < 0x80;
}

// Like CPython, takes all that is not ASCII into a name first, and judges it afterwards.
constexpr bool is_name_byte(char byte) {
  return is_ascii_alphanumeric(byte) || byte == '_' || !is_ascii(byte);
}

Word scan_name(std::string_view text, std::size_t begin);
Word scan_number(std::string_view text, std::size_t begin);
// Refuses a character that starts no operator.
Word scan_operator(std::string_view text, std::size_t begin);

}  // namespace importgate
