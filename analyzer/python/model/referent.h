// What an expression may stand for.
#pragma once

#include <cstdint>

#include "analyzer/python/tree/tree.h"

namespace importgate::python {

enum class Shape : std::uint8_t {
  named,      // the module or object `name`
  instance,   // an instance of the class `name`
  client,     // an HTTP client that the class or function `name` made
  members,    // the dict of the module `name`
  variables,  // the dict of the scope whose id is in `name`
};

struct Referent {
  TextId name = 0;
  Shape shape = Shape::named;
  bool imported = true;  // or else a built-in, a method, or what a star import may not supply
  Provenance provenance;
  bool operator==(const Referent&) const = default;
};

}  // namespace importgate::python
