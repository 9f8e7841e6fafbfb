#include "analyzer/python/syntax/words.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <string>

#include "analyzer/source/syntax_fault.h"

namespace importgate {
namespace {

using namespace std::string_view_literals;

// The keywords that may touch a number, as in `1if x else 2`.
constexpr std::array kWordsAfterNumber = {"and"sv, "else"sv, "for"sv, "if"sv,
                                          "in"sv,  "is"sv,   "not"sv, "or"sv};

// Not letters, marks or digits, and yet allowed in a name.
constexpr std::u32string_view kOtherNameCharacters =
    U"\u00B7\u0387\u1369\u136A\u136B\u136C\u136D\u136E\u136F\u1370\u1371\u19DA\u200C\u200D\u2118"
    U"\u212E\u30FB\uFF65";

constexpr auto kKindOfKeyword = [] {
  std::array<TokenKind, kKeywords.size()> kinds{};
  kinds.fill(TokenKind::name);
  const auto constants = kinds.begin() + keyword_of("False");
  std::fill(kinds.begin() + keyword_of("and"), constants, TokenKind::keyword);
  std::fill(constants, kinds.begin() + keyword_of("_"), TokenKind::constant);
  return kinds;
}();

constexpr auto kInAsciiName = [] {
  std::array<bool, 256> table{};
  for (char byte = '0'; byte <= 'z'; ++byte) {
    table[static_cast<unsigned char>(byte)] = is_name_byte(byte);
  }
  return table;
}();

char byte_at(std::string_view text, std::size_t offset) {
  return offset < text.size() ? text[offset] : '\0';
}

bool may_be_in_name(char32_t character) {
  switch (utf8proc_category(static_cast<utf8proc_int32_t>(character))) {
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LL:
    case UTF8PROC_CATEGORY_LT:
    case UTF8PROC_CATEGORY_LM:
    case UTF8PROC_CATEGORY_LO:
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_MC:
    case UTF8PROC_CATEGORY_ND:
    case UTF8PROC_CATEGORY_NL:
    case UTF8PROC_CATEGORY_PC:
      return true;
    case UTF8PROC_CATEGORY_CN:
      // A letter newer than our tables could normalise to ASCII. A new ideograph cannot.
      return character >= 0x20000 && character < 0x40000;
    default:
      return kOtherNameCharacters.find(character) != std::u32string_view::npos;
  }
}

std::string_view remedy_for(char32_t character) {
  if (character >= 0x2018 && character <= 0x201F) return "use the plain quotes ' or \"";
  if ((character >= 0x2010 && character <= 0x2015) || character == 0x2212) {
    return "use a plain - for minus";
  }
  switch (utf8proc_category(static_cast<utf8proc_int32_t>(character))) {
    case UTF8PROC_CATEGORY_ZS:
      return "use a plain space";
    case UTF8PROC_CATEGORY_CC:
    case UTF8PROC_CATEGORY_CF:
      return "it is invisible; delete it";
    case UTF8PROC_CATEGORY_CN:
      return "it is not in the Unicode version that importgate knows; choose another name";
    default:
      return "it may stand only in a string or a comment";
  }
}

SyntaxFault invalid_character(std::string_view text, std::size_t begin, std::size_t end,
                              char32_t character) {
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(character));
  const bool visible = category != UTF8PROC_CATEGORY_CN && category < UTF8PROC_CATEGORY_ZS;
  const std::string shown = visible ? fmt::format("'{}' ", text.substr(begin, end - begin)) : "";
  return {begin, end,
          fmt::format("invalid character {}(U+{:04X}): {}", shown,
                      static_cast<std::uint32_t>(character), remedy_for(character))};
}

// Gives the end of the non-ASCII character at `begin`.
std::size_t scan_name_character(std::string_view text, std::size_t begin) {
  utf8proc_int32_t character = 0;
  const utf8proc_ssize_t size =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data() + begin),
                       static_cast<utf8proc_ssize_t>(text.size() - begin), &character);
  if (size <= 0) {
    throw SyntaxFault(begin, begin + 1, "the text is not UTF-8", SourceError::Cause::encoding);
  }
  if (!may_be_in_name(character)) throw invalid_character(text, begin, begin + size, character);
  return begin + size;
}

std::size_t scan_digits(std::string_view text, std::size_t offset,
                        std::string_view digits = "0123456789") {
  while (true) {
    const std::size_t digit = byte_at(text, offset) == '_' ? offset + 1 : offset;
    if (digits.find(byte_at(text, digit)) == std::string_view::npos) return offset;
    offset = digit + 1;
  }
}

std::string_view digits_after_prefix(std::string_view prefix) {
  if (prefix == "0x" || prefix == "0X") return "0123456789abcdefABCDEF";
  if (prefix == "0o" || prefix == "0O") return "01234567";
  if (prefix == "0b" || prefix == "0B") return "01";
  return {};
}

std::size_t scan_decimal(std::string_view text, std::size_t begin) {
  const std::size_t integer_end = scan_digits(text, begin);
  std::size_t end = integer_end;
  if (byte_at(text, end) == '.') {
    end = is_digit(byte_at(text, end + 1)) ? scan_digits(text, end + 1) : end + 1;
  }
  if (byte_at(text, end) == 'e' || byte_at(text, end) == 'E') {
    const char sign = byte_at(text, end + 1);
    const std::size_t exponent = sign == '+' || sign == '-' ? end + 2 : end + 1;
    if (is_digit(byte_at(text, exponent))) end = scan_digits(text, exponent);
  }
  if (byte_at(text, end) == 'j' || byte_at(text, end) == 'J') ++end;
  // CPython lets `09else` through, as it has taken the `e` for an exponent by then.
  if (end == integer_end && text[begin] == '0' && byte_at(text, end) != 'e' &&
      text.substr(begin, end - begin).find_first_not_of("0_") != std::string_view::npos) {
    throw SyntaxFault(begin, end,
                      "an integer may not start with 0: drop it, or write 0o for octal");
  }
  return end;
}

Word scan_arithmetic(std::string_view text, std::size_t begin) {
  const char first = text[begin];
  const bool doubled = byte_at(text, begin + 1) == first &&
                       (first == '*' || first == '/' || first == '<' || first == '>');
  const std::size_t end = doubled ? begin + 2 : begin + 1;
  if (byte_at(text, end) == '=') {
    const bool compares = !doubled && (first == '<' || first == '>');
    return {end + 1, compares ? TokenKind::other_operator : TokenKind::augmented_assign};
  }
  if (first == '-' && byte_at(text, end) == '>') return {end + 1, TokenKind::arrow};
  if (first == '*') return {end, doubled ? TokenKind::double_star : TokenKind::star};
  return {end, TokenKind::other_operator};
}

}  // namespace

Word scan_name(std::string_view text, std::size_t begin) {
  std::size_t end = begin;
  while (end < text.size() && kInAsciiName[static_cast<unsigned char>(text[end])]) ++end;
  if (end < text.size() && !is_ascii(text[end])) {
    while (end < text.size() && is_name_byte(text[end])) {
      end = is_ascii(text[end]) ? end + 1 : scan_name_character(text, end);
    }
    return {.end = end, .is_ascii = false};
  }
  const Keyword keyword = keyword_of({text.data() + begin, end - begin});
  return {end, kKindOfKeyword[keyword], keyword};
}

Word scan_number(std::string_view text, std::size_t begin) {
  const std::string_view digits = digits_after_prefix(text.substr(begin, 2));
  const std::size_t end =
      digits.empty() ? scan_decimal(text, begin) : scan_digits(text, begin + 2, digits);
  const bool lacks_digits = !digits.empty() && end == begin + 2;
  const char next = byte_at(text, end);
  const bool runs_on = is_ascii(next) && is_name_byte(next) &&
                       std::ranges::none_of(kWordsAfterNumber, [&](std::string_view word) {
                         return text.substr(end).starts_with(word);
                       });
  if (lacks_digits || runs_on) {
    throw SyntaxFault(begin, runs_on ? end + 1 : end,
                      "invalid number: a name may not start with a digit, and a product needs *");
  }
  return {end, TokenKind::constant};
}

Word scan_operator(std::string_view text, std::size_t begin) {
  const bool equals_follows = byte_at(text, begin + 1) == '=';
  switch (text[begin]) {
    case ',':
      return {begin + 1, TokenKind::comma};
    case ';':
      return {begin + 1, TokenKind::semicolon};
    case '~':
      return {begin + 1, TokenKind::other_operator};
    case '.':
      if (text.substr(begin, 3) == "...") return {begin + 3, TokenKind::constant};
      return {begin + 1, TokenKind::other_operator};
    case ':':
      if (equals_follows) return {begin + 2, TokenKind::walrus};
      return {begin + 1, TokenKind::colon};
    case '=':
      if (equals_follows) return {begin + 2, TokenKind::other_operator};
      return {begin + 1, TokenKind::assign};
    case '!':
      if (equals_follows) return {begin + 2, TokenKind::other_operator};
      return {begin + 1, TokenKind::conversion};
    case '`':
      if (text.substr(begin, 3) == "```") {
        throw SyntaxFault(begin, begin + 3,
                          "a Markdown fence is not Python: remove the ``` lines and any prose");
      }
      throw SyntaxFault(begin, begin + 1, "backticks are not Python 3: use quotes, or repr()");
    default:
      if ("+-*/%&|^@<>"sv.find(text[begin]) != std::string_view::npos) {
        return scan_arithmetic(text, begin);
      }
      throw invalid_character(text, begin, begin + 1, static_cast<unsigned char>(text[begin]));
  }
}

}  // namespace importgate
