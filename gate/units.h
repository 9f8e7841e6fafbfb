// Sizes and times as people write them.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace importgate {

// "512M", "1.5 GiB", "64kb" or a number of bytes. Every unit is a power of 1024.
std::optional<std::uint64_t> parse_size(std::string_view text);
std::optional<std::uint64_t> parse_count(std::string_view text);
// "30", "0.5" or "30s", rounded up to a millisecond.
std::optional<std::chrono::milliseconds> parse_seconds(std::string_view text);

// "2027-03-01", which is that day's start, or "2027-03-01T12:00:00Z". Both are in UTC.
std::optional<std::chrono::sys_seconds> parse_timestamp(std::string_view text);

std::string format_size(std::uint64_t bytes);
std::string format_seconds(std::chrono::milliseconds time);
// UTC, in RFC 3339.
std::string format_timestamp(std::chrono::system_clock::time_point time);

}  // namespace importgate
