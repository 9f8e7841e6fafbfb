// Respells the valid Python that the grammar would refuse or misread. docs/reference/source.md
// lists each.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "analyzer/python/syntax/logical_line.h"

namespace importgate {

// Text, mostly parentheses, for the grammar to read around the tokens [begin, end).
struct Wrap {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  std::string_view before;
  std::string_view after;
};

// Marks the tokens to change or drop, and gives the wraps. Any two of them nest or lie apart.
std::vector<Wrap> repair_line(LogicalLine& line, bool in_match);

}  // namespace importgate
