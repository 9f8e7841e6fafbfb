// What one policy allows or refuses that another did not.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/policy/settings.h"

namespace importgate::lint {

struct Change {
  enum class Direction { looser, tighter, neither };

  Direction direction = Direction::neither;
  // False where patterns cannot be compared exactly, so that there may be no such change.
  bool certain = true;
  // The key that changed, or else `allow` or `deny`.
  std::string key;
  std::optional<Language> language;
  // An example, where the change is to names.
  std::string name;
  // Set if it holds only where overrides with all these paths apply.
  std::vector<std::string> paths;
  std::string message;
};

// Errs towards `looser`. Both policies' paths are taken to start at the same folder.
std::vector<Change> compare(const Settings& before, const Settings& after);

// Only the [network] tables.
std::vector<Change> compare_network(const Settings& before, const Settings& after);

// Only the lists of one language, without overrides.
std::vector<Change> compare_lists(Language language, const Settings& before, const Settings& after);

}  // namespace importgate::lint
