// The JavaScript front end: text in, facts out.
#pragma once

#include <string_view>

#include "analyzer/check.h"
#include "analyzer/facts.h"

namespace importgate::javascript {

// `is_module` says that Node will take the text for an ES module, whatever it holds. Throws
// SyntaxFault and TooComplex.
Facts find_facts(std::string_view text, bool is_module, const CheckContext& context);

}  // namespace importgate::javascript
