// Wording for errors about a mistyped word.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace importgate {

// In backticks, safe to print, and cut short if long.
std::string backticked(std::string_view text);

// "did you mean `x`?" if one of `choices` is near `word`, and otherwise all of them.
std::string suggest(std::string_view word, std::span<const std::string_view> choices);

}  // namespace importgate
