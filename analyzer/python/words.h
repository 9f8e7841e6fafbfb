// The parts of dotted names.
#pragma once

#include <string_view>

#include "analyzer/words.h"

namespace importgate::python {

// "a" of "a.b.c".
inline std::string_view first_part(std::string_view dotted) {
  return dotted.substr(0, dotted.find('.'));
}

// "c" of "a.b.c".
inline std::string_view last_part(std::string_view dotted) {
  return dotted.substr(dotted.rfind('.') + 1);
}

}  // namespace importgate::python
