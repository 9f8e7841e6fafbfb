// Steps through bytes that ought to be UTF-8.
#pragma once

#include <utf8proc.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace importgate {

struct Utf8Character {
  std::int32_t code;  // negative for a byte that is not UTF-8
  std::string_view bytes;
};

// Removes the first character, or one stray byte, from `text`, which must not be empty.
inline Utf8Character take_character(std::string_view& text) {
  std::int32_t code = -1;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                     static_cast<utf8proc_ssize_t>(text.size()), &code);
  const std::string_view bytes = text.substr(0, size > 0 ? static_cast<std::size_t>(size) : 1);
  text.remove_prefix(bytes.size());
  return {size > 0 ? code : -1, bytes};
}

}  // namespace importgate
