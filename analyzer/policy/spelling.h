// Wording for errors about a mistyped word.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace importgate {

// In backticks, safe to print, and cut short if long.
std::string backticked(std::string_view text);

// Whether one slip makes one of the other: a letter added, dropped or changed, or two swapped.
bool is_one_slip_from(std::string_view word, std::string_view other);

// In lower case, with `_` for `-`.
std::string folded(std::string_view word);

// "did you mean `x`?" if one of `choices` is near `word`, and otherwise all of them.
std::string suggest(std::string_view word, std::span<const std::string_view> choices);

}  // namespace importgate
