// Folds a cell that has run into the prelude.
#pragma once

#include <tree_sitter/api.h>

#include <memory>
#include <string_view>

#include "analyzer/cells/prelude.h"

namespace importgate::python {

// Unless the cell `completed`, it may have stopped anywhere. Throws TooComplex.
std::unique_ptr<Prelude> next_prelude(const Prelude& prelude, std::string_view text,
                                      const TSTree& syntax, bool completed);

}  // namespace importgate::python
