// Colour and plurals, for the text format.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "analyzer/report/text_format.h"

namespace importgate {

// The parameters of ANSI escape sequences.
inline constexpr std::string_view kBold = "1";
inline constexpr std::string_view kRed = "1;31";
inline constexpr std::string_view kGreen = "1;32";
inline constexpr std::string_view kYellow = "1;33";
inline constexpr std::string_view kBlue = "1;34";
inline constexpr std::string_view kCyan = "1;36";

inline std::string paint(std::string_view text, std::string_view style, Colour colour) {
  if (colour == Colour::off) return std::string(text);
  return std::string("\x1b[").append(style).append("m").append(text).append("\x1b[0m");
}

inline std::string counted(std::size_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

}  // namespace importgate
