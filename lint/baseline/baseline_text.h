// The text of a baseline file, which docs/reference/ci.md describes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace importgate::lint {

// What a finding is known by. It has no position, so that code may move.
struct BaselineKey {
  std::string path;  // from the baseline's folder
  std::string rule;
  std::string name;  // empty if the finding has none
  auto operator<=>(const BaselineKey&) const = default;
};

struct BaselineEntry {
  std::size_t count = 0;
  std::uint32_t line = 0;  // in the baseline, if it was read from there
};

using BaselineEntries = std::map<BaselineKey, BaselineEntry>;

// Throws std::runtime_error, naming `file`, the line and the cause.
BaselineEntries parse_baseline(std::string_view bytes, const std::string& file);
std::string baseline_text(const BaselineEntries& entries);

}  // namespace importgate::lint
