// Valid TypeScript and JSX that the grammars reject, and what to show them instead. Every repair
// keeps the text's length, so the tree's byte ranges still point into the real text.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/javascript/dialect.h"

namespace importgate::javascript {

struct Repair {
  std::size_t begin = 0;
  std::string stand_in;
  // It hides what only a type checker reads, so the tree has no node by which to erase that.
  bool hides_types = false;

  std::size_t end() const { return begin + stand_in.size(); }
};

// Found by patterns, in order. One that falls in a string or a comment changes no token's extent.
std::vector<Repair> find_repairs(std::string_view text, Dialect dialect);

// What may get the grammar past a place where it stopped, the likeliest first.
std::vector<Repair> repairs_at(std::string_view text, std::size_t offset);

// Whether the grammar may accept TypeScript and read it wrongly, as it takes `f<import("m").T>(x)`
// for two comparisons.
bool may_be_misread(std::string_view text);

}  // namespace importgate::javascript
