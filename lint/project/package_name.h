// The package from which a Python file's relative imports start.
#pragma once

#include <string>

#include "analyzer/policy/policy.h"
#include "lint/project/layout.h"

namespace importgate::lint {

// As CheckContext's `package` and `enclosing_package`.
struct PackageName {
  std::string package;
  std::string enclosing;
};

// acme/core/ may be `core` or `acme.core`, if acme/ has no __init__.py. A denial must hold for
// relative imports, so the name is the one that the policy uses. `policy` has all its overrides, so
// that every file of a chain of imports has the same names.
PackageName name_package(const Layout& layout, const Policy& policy);

}  // namespace importgate::lint
