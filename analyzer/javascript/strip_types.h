// TypeScript to the JavaScript that Node runs. Every line keeps its number, and nearly every token
// its column, so a traceback needs no source map.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/javascript/type_imports.h"

namespace importgate::javascript {

struct Stripped {
  // Text that the TypeScript does not have, as for an enum.
  struct Insertion {
    std::size_t original = 0;
    Span span;
  };

  // The offset in the TypeScript.
  std::uint32_t original_of(std::size_t offset) const;

  std::string text;
  std::vector<Insertion> insertions;
  // Those that are not in `text`.
  std::vector<TypeImport> imports;
};

// Throws SyntaxFault, also for what needs more than this can do, such as a decorator.
Stripped strip_types(std::string_view typescript);

}  // namespace importgate::javascript
