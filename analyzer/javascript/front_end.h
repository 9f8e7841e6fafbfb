// The JavaScript front end: text in, facts out.
#pragma once

#include <string>
#include <string_view>

#include "analyzer/languages/front_ends.h"

namespace importgate::javascript {

// As FrontEnd describes them.
FoundFacts find_facts(const SourceText& source, std::string_view path, const CheckContext& context);
Layout find_layout(std::string_view text);
Layout find_typescript_layout(std::string_view text);
Layout find_tsx_layout(std::string_view text);
// For text that a run's scan has passed.
std::string typescript_file_bytes(const SourceText& source);

}  // namespace importgate::javascript
