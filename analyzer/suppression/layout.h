// Where a text's comments and statements are.
#pragma once

#include <string_view>
#include <vector>

#include "analyzer/facts.h"

namespace importgate {

// Each list is in source order.
struct Layout {
  std::vector<Span> comments;  // those that run to the end of their line
  // Logical lines, so a compound statement's header is apart from its body.
  std::vector<Span> statements;
};

// Empty if the text cannot be split into tokens.
Layout layout_of(std::string_view text, Language language);

}  // namespace importgate
