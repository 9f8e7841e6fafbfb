// The Python front end: a parsed script in, facts out.
#pragma once

#include <tree_sitter/api.h>

#include <string_view>

#include "analyzer/facts.h"
#include "analyzer/source/source_text.h"

namespace importgate::python {

// `package` holds the script, for its relative imports. Throws TooComplex.
Facts find_facts(const SourceText& source, const TSTree& syntax, std::string_view package);

}  // namespace importgate::python
