// What a chain of policy files says, checked and merged.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/policy/matcher.h"
#include "analyzer/policy/path_pattern.h"
#include "analyzer/policy/policy.h"

namespace importgate {

// In the order of their enumerations.
inline constexpr std::array<std::string_view, 3> kModeNames{"allowlist", "denylist", "none"};
inline constexpr std::array<std::string_view, 3> kHandlingNames{"resolve", "reject", "ignore"};

struct Override {
  std::vector<PathPattern> paths;
  Layer entries;
};

struct LanguageLists {
  std::vector<Layer> layers;
  Layer flags;
  // By canonical entry.
  std::map<std::string, std::string, std::less<>> reasons;
};

struct Settings {
  Mode mode = Mode::allowlist;
  std::optional<Mode> javascript_mode;
  Handling computed = Handling::resolve;
  Handling exec = Handling::resolve;
  std::set<Effect> denied_effects;
  bool ignores_type_checking_blocks = false;
  bool guard = true;
  bool shell = false;
  LanguageLists python;
  LanguageLists javascript;
  std::vector<PathPattern> exclude;
  std::vector<Override> overrides;
};

Policy make_policy(std::string name, Settings settings);

}  // namespace importgate
