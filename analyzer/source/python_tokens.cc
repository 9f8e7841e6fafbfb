#include "analyzer/source/python_tokens.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace importgate {

std::string python_name(std::string_view identifier) {
  std::string name(identifier);
  if (std::ranges::all_of(name, [](unsigned char byte) { return byte < 0x80; })) return name;
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> normal(
      utf8proc_NFKC(reinterpret_cast<const utf8proc_uint8_t*>(name.c_str())), std::free);
  return normal ? reinterpret_cast<const char*>(normal.get()) : name;
}

StringPrefix python_string_prefix(std::string_view literal) {
  StringPrefix prefix;
  for (const char letter : literal.substr(0, literal.find_first_of("'\""))) {
    prefix.raw |= letter == 'r' || letter == 'R';
    prefix.bytes |= letter == 'b' || letter == 'B';
    prefix.formatted |= letter == 'f' || letter == 'F';
    prefix.is_template |= letter == 't' || letter == 'T';
  }
  return prefix;
}

std::optional<std::string> python_string_value(std::string_view content, StringPrefix prefix) {
  if (!prefix.raw && content.find('\\') != std::string_view::npos) return std::nullopt;
  if ((prefix.formatted || prefix.is_template) &&
      content.find_first_of("{}") != std::string_view::npos) {
    return std::nullopt;
  }
  return std::string(content);
}

}  // namespace importgate
