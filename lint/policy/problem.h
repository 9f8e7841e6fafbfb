// What `policy lint` looks for.
#pragma once

#include <string>
#include <vector>

#include "lint/policy/chosen.h"

namespace importgate::lint {

struct Problem {
  // An error is an entry that cannot do what it says. Anything that may be meant is a warning.
  bool is_error = false;
  // A stable name, explained in docs/reference/policy-tools.md.
  std::string rule;
  Place place;
  std::string message;
  // For a hole: what it gives, and one-line scripts that pass the scan and show it.
  std::string power;
  Language language = Language::python;
  std::vector<std::string> scripts;
};

using Problems = std::vector<Problem>;

// Dead, duplicate and contradictory entries, reasons and paths.
void lint_lists(const ChosenPolicy& chosen, Problems& problems);
// Packages' names, letter case and typos.
void lint_spelling(const ChosenPolicy& chosen, Problems& problems);
// Grants that never work, repeat others, or give away more than is likely meant.
void lint_network(const ChosenPolicy& chosen, Problems& problems);
void lint_holes(const ChosenPolicy& chosen, Problems& problems);

}  // namespace importgate::lint
