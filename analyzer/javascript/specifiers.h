// What would be loaded for the string given to `import` or `require`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/check.h"
#include "analyzer/facts.h"

namespace importgate::javascript {

struct Target {
  Origin origin = Origin::named;
  // What the lists judge; for any other origin, the specifier as it was given.
  std::string name;
  // Whether the module is built into Node, and so is the same from every folder.
  bool is_built_in = false;
  // As in a Fact.
  std::string aliases;
};

// At least one. A project's settings may give several, each for some condition.
std::vector<Target> resolve_specifier(std::string_view specifier, const CheckContext& context,
                                      bool is_required = false);

// The TypeScript file that compiles to this path, as "a.ts" does to "a.js"; or else empty.
std::string typescript_twin_of(std::string_view path);

}  // namespace importgate::javascript
