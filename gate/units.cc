#include "gate/units.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <ctime>

namespace importgate {
namespace {

// Far above every limit, and far below where a double stops being exact.
constexpr double kLargest = 1e15;
constexpr std::string_view kPrefixes = "KMGT";

struct Quantity {
  double number;
  std::string unit;  // in capitals
};

std::optional<Quantity> parse_quantity(std::string_view text) {
  double number = 0;
  const auto parsed =
      std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  if (parsed.ec != std::errc() || !std::isfinite(number) || number < 0) return std::nullopt;
  std::string unit(text.substr(parsed.ptr - text.data()));
  if (unit.starts_with(' ')) unit.erase(0, 1);
  std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::toupper(c); });
  return Quantity{number, unit};
}

}  // namespace

std::optional<std::uint64_t> parse_size(std::string_view text) {
  const auto quantity = parse_quantity(text);
  if (!quantity) return std::nullopt;
  double bytes = quantity->number;
  std::string_view unit = quantity->unit;
  if (const auto power = unit.empty() ? std::string_view::npos : kPrefixes.find(unit[0]);
      power != std::string_view::npos) {
    bytes = std::ldexp(bytes, 10 * static_cast<int>(power + 1));
    unit.remove_prefix(unit.substr(1) == "IB" || unit.substr(1) == "I" ? 2 : 1);
  }
  if ((!unit.empty() && unit != "B") || bytes > kLargest) return std::nullopt;
  return static_cast<std::uint64_t>(bytes);
}

std::optional<std::uint64_t> parse_count(std::string_view text) {
  if (text.find_first_not_of("0123456789") != std::string_view::npos) return std::nullopt;
  return parse_size(text);
}

std::optional<std::chrono::milliseconds> parse_seconds(std::string_view text) {
  const auto quantity = parse_quantity(text);
  if (!quantity || (!quantity->unit.empty() && quantity->unit != "S")) return std::nullopt;
  const double microseconds = std::round(quantity->number * 1e6);
  if (microseconds > kLargest) return std::nullopt;
  return std::chrono::ceil<std::chrono::milliseconds>(
      std::chrono::microseconds(static_cast<std::int64_t>(microseconds)));
}

std::optional<std::chrono::sys_seconds> parse_timestamp(std::string_view text) {
  namespace chrono = std::chrono;
  // The clock's nanoseconds overflow in 2262.
  static const RE2 kTime(
      R"((19\d\d|2[01]\d\d)-(\d\d)-(\d\d)T([01]\d|2[0-3]):([0-5]\d):([0-5]\d)(?:\.\d+)?Z)");
  std::string whole(text);
  if (whole.find('T') == std::string::npos) whole += "T00:00:00Z";
  int year = 0;
  unsigned month = 0;
  unsigned day = 0;
  int hour = 0;
  int minute = 0;
  int second = 0;
  if (!RE2::FullMatch(whole, kTime, &year, &month, &day, &hour, &minute, &second)) return {};
  const auto date = chrono::year(year) / chrono::month(month) / chrono::day(day);
  if (!date.ok()) return {};
  return chrono::sys_days(date) + chrono::hours(hour) + chrono::minutes(minute) +
         chrono::seconds(second);
}

std::string format_size(std::uint64_t bytes) {
  for (std::size_t power = kPrefixes.size(); power > 0; --power) {
    const std::uint64_t unit = std::uint64_t{1} << (10 * power);
    if (bytes >= unit && bytes % unit == 0) {
      return fmt::format("{} {}iB", bytes / unit, kPrefixes[power - 1]);
    }
  }
  return fmt::format("{} {}", bytes, bytes == 1 ? "byte" : "bytes");
}

std::string format_seconds(std::chrono::milliseconds time) {
  return fmt::format("{} s", static_cast<double>(time.count()) / 1000);
}

std::string format_timestamp(std::chrono::system_clock::time_point time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  const auto milliseconds = std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch());
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", parts, milliseconds.count() % 1000);
}

}  // namespace importgate
