#include "analyzer/python/syntax/tokens.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <tuple>
#include <vector>

#include "analyzer/python/syntax/ascii_names.h"
#include "analyzer/python/syntax/words.h"

namespace importgate {
namespace {

constexpr std::string_view kEscapeLetters = "\\'\"abfnrtv";
constexpr std::string_view kEscapeValues = "\\'\"\a\b\f\n\r\t\v";

// The two halves of NFKC.
constexpr auto kDecompose = static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT);
constexpr auto kCompose = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);

void append_utf8(utf8proc_int32_t character, std::string& text) {
  std::array<utf8proc_uint8_t, 4> encoded{};
  text.append(encoded.begin(), encoded.begin() + utf8proc_encode_char(character, encoded.data()));
}

// Each take_ function reads from the front of `rest`, and removes what it has read.
std::optional<std::uint32_t> take_number(std::string_view& rest, int base, std::size_t min_digits,
                                         std::size_t max_digits) {
  std::uint32_t number = 0;
  const char* const begin = rest.data();
  const auto digits = static_cast<std::size_t>(
      std::from_chars(begin, begin + std::min(max_digits, rest.size()), number, base).ptr - begin);
  if (digits < min_digits) return std::nullopt;
  rest.remove_prefix(digits);
  return number;
}

std::optional<std::uint32_t> take_named_character(std::string_view& rest) {
  const std::size_t closer = rest.find('}');
  if (!rest.starts_with('{') || closer == std::string_view::npos) return std::nullopt;
  const std::string_view name = rest.substr(1, closer - 1);
  rest.remove_prefix(closer + 1);
  return ascii_character_named(name);
}

std::optional<std::uint32_t> take_coded_character(std::string_view& rest) {
  const char letter = rest.front();
  if (is_digit(letter)) return take_number(rest, 8, 1, 3);
  rest.remove_prefix(1);
  if (letter == 'N') return take_named_character(rest);
  if (letter == 'x') return take_number(rest, 16, 2, 2);
  return letter == 'u' ? take_number(rest, 16, 4, 4) : take_number(rest, 16, 8, 8);
}

// `rest` follows a backslash. False if the escape's value is not known.
bool take_escape(std::string_view& rest, bool in_bytes, std::string& value) {
  const char letter = rest.empty() ? '\0' : rest.front();
  const std::string_view coded = in_bytes ? "01234567x" : "01234567xuUN";
  if (letter == '\n') {
    rest.remove_prefix(1);
  } else if (const std::size_t simple = kEscapeLetters.find(letter);
             simple != std::string_view::npos) {
    value += kEscapeValues[simple];
    rest.remove_prefix(1);
  } else if (coded.find(letter) == std::string_view::npos) {
    value += '\\';
  } else {
    const std::optional<std::uint32_t> character = take_coded_character(rest);
    if (!character || *character > 0x10FFFF || (*character >= 0xD800 && *character <= 0xDFFF)) {
      return false;
    }
    if (in_bytes) {
      value += static_cast<char>(*character & 0xFF);
    } else {
      append_utf8(static_cast<utf8proc_int32_t>(*character), value);
    }
  }
  return true;
}

std::vector<utf8proc_int32_t> decompose(std::string_view utf8) {
  std::vector<utf8proc_int32_t> characters;
  while (!utf8.empty()) {
    utf8proc_int32_t character = 0xFFFD;
    const utf8proc_ssize_t width =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(utf8.data()),
                         static_cast<utf8proc_ssize_t>(utf8.size()), &character);
    utf8.remove_prefix(width > 0 ? width : 1);
    std::array<utf8proc_int32_t, 32> parts{};  // the longest decomposition has 18
    const utf8proc_ssize_t count = utf8proc_decompose_char(
        width > 0 ? character : 0xFFFD, parts.data(), parts.size(), kDecompose, nullptr);
    characters.insert(characters.end(), parts.begin(), parts.begin() + count);
  }
  return characters;
}

// utf8proc's own ordering takes quadratic time on a long run of combining marks.
void order_marks(std::vector<utf8proc_int32_t>& characters) {
  // By run, then combining class, then place. A character of class 0 starts a run.
  std::vector<std::tuple<std::size_t, int, std::size_t, utf8proc_int32_t>> keyed;
  std::size_t run = 0;
  for (const utf8proc_int32_t character : characters) {
    const int combining_class = utf8proc_get_property(character)->combining_class;
    if (combining_class == 0) ++run;
    keyed.emplace_back(run, combining_class, keyed.size(), character);
  }
  std::ranges::sort(keyed);
  std::ranges::transform(keyed, characters.begin(),
                         [](const auto& key) { return std::get<3>(key); });
}

}  // namespace

std::string python_name(std::string_view identifier) {
  if (std::ranges::all_of(identifier, is_ascii)) return std::string(identifier);
  std::vector<utf8proc_int32_t> characters = decompose(identifier);
  order_marks(characters);
  characters.resize(utf8proc_normalize_utf32(
      characters.data(), static_cast<utf8proc_ssize_t>(characters.size()), kCompose));
  std::string name;
  for (const utf8proc_int32_t character : characters) append_utf8(character, name);
  return name;
}

StringPrefix python_string_prefix(std::string_view literal) {
  StringPrefix prefix;
  for (const char letter : literal) {
    if (letter == '\'' || letter == '"') break;
    prefix.raw |= letter == 'r' || letter == 'R';
    prefix.bytes |= letter == 'b' || letter == 'B';
    prefix.formatted |= letter == 'f' || letter == 'F';
    prefix.is_template |= letter == 't' || letter == 'T';
  }
  return prefix;
}

std::optional<std::string> python_string_value(std::string_view content, StringPrefix prefix) {
  if (prefix.bytes && !std::ranges::all_of(content, is_ascii)) return std::nullopt;
  const bool braces_double = prefix.formatted || prefix.is_template;
  if (!braces_double && (prefix.raw || content.find('\\') == std::string_view::npos)) {
    return std::string(content);
  }
  std::string value;
  while (!content.empty()) {
    const char byte = content.front();
    content.remove_prefix(1);
    if (byte == '\\' && !prefix.raw) {
      if (!take_escape(content, prefix.bytes, value)) return std::nullopt;
      continue;
    }
    if (braces_double && (byte == '{' || byte == '}')) {
      if (!content.starts_with(byte)) return std::nullopt;
      content.remove_prefix(1);
    }
    value += byte;
  }
  return value;
}

}  // namespace importgate
