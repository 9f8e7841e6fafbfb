// Just enough parsing for paths and the kernel's text files.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace importgate {

// Keeps empty parts: "a//b" has three.
std::vector<std::string_view> split_fields(std::string_view text, char separator);

// The parts between runs of spaces.
std::vector<std::string_view> words(std::string_view text);

// The number that `text` starts with, after any blanks.
std::optional<std::uint64_t> leading_number(std::string_view text, int base = 10);

// The number after `key` on the first line that starts with it, as in "RssAnon:  12 kB".
std::optional<std::uint64_t> number_after(std::string_view text, std::string_view key);

// Whether `path` is `folder` or lies below it.
bool is_within(std::string_view path, std::string_view folder);

}  // namespace importgate
