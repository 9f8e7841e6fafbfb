// The last lines of a check.
#pragma once

#include <string>

#include "analyzer/report/text_format.h"

namespace importgate {

// What is refused most, how much was suppressed or skipped, and the files by verdict.
std::string render_summary(const Report& report, Colour colour);

}  // namespace importgate
