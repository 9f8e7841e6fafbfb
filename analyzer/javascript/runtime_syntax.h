// Enums, namespaces and parameter properties, which mean something at run time, as JavaScript.
#pragma once

#include <string>

#include "analyzer/javascript/overwriter.h"

namespace importgate::javascript {

// Each writes only its node's own tokens, and leaves the expressions and statements within it to
// the caller. `is_first` unless the scope has declared the name already. They throw SyntaxFault.
void write_enum(TSNode declaration, bool is_first, Overwriter& out);
void write_namespace(TSNode declaration, bool is_first, Overwriter& out);
// After an `export` in a namespace.
std::string assignments_to_namespace(TSNode declaration, const Overwriter& out);
void assign_parameter_properties(TSNode constructor, Overwriter& out);

[[noreturn]] void refuse_to_run(TSNode node, std::string_view what);

}  // namespace importgate::javascript
