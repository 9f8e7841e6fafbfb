// What a chain of policy files says, checked and merged.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/network/grants.h"
#include "analyzer/policy/matcher.h"
#include "analyzer/policy/path_pattern.h"
#include "analyzer/policy/policy.h"

namespace importgate {

// In the order of their enumerations.
inline constexpr std::array<std::string_view, 3> kModeNames{"allowlist", "denylist", "none"};
inline constexpr std::array<std::string_view, 3> kHandlingNames{"resolve", "reject", "ignore"};

struct Reason {
  std::string key;
  std::string text;
  Place place;
};

struct Override {
  std::vector<PathPattern> paths;
  Layer python;
  Place place;
  Layer javascript;
  std::optional<Mode> mode;
  std::optional<Mode> javascript_mode;
  std::optional<Handling> computed;
  std::optional<Handling> exec;
  std::optional<bool> indirect;
  std::vector<Reason> reasons;

  Layer& entries(Language language);
  const Layer& entries(Language language) const;
  // Whether it has any key but its paths and lists.
  bool has_settings() const;
};

struct LanguageLists {
  std::vector<Layer> layers;
  Layer flags;
  // Denials that nothing can undo.
  Layer locked;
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
  bool nested = false;
  // Only an override sets it.
  bool indirect = false;
  std::optional<NetworkGrants> network;
  LanguageLists python;
  LanguageLists javascript;
  std::vector<PathPattern> exclude;
  std::vector<Override> overrides;
  // As written, replaced ones too. `LanguageLists::reasons` has those that apply.
  std::vector<Reason> written_reasons;
  // The policy and those that it extends, the furthest first.
  std::vector<std::string> files;
  // Where each key was last set; `javascript.mode` too.
  std::map<std::string, Place, std::less<>> places;

  LanguageLists& lists(Language language);
  const LanguageLists& lists(Language language) const;
  // The mode in the language's own table or, for the top level's language, `mode`.
  std::optional<Mode> own_mode(Language language) const;
  // For each language in which its key is an entry.
  void add_reason(const Reason& reason);
};

// "mode" or "javascript.mode".
std::string mode_key(Language language);
// The key whose value is the language's mode under these settings.
std::string mode_key_in_force(const Settings& settings, Language language);

// In order of precedence, so with the flags last.
std::vector<Layer> all_layers(const LanguageLists& lists);

bool any_covers(const std::vector<PathPattern>& patterns, std::string_view path);

// The indices of the overrides that cover a path.
std::vector<std::size_t> overrides_for(const Settings& settings, std::string_view path);
// With those overrides applied, each as one layer of each language, and no others.
Settings with_overrides(Settings settings, const std::vector<std::size_t>& indices);

Policy make_policy(std::string name, Settings settings);

}  // namespace importgate
