// The program's own writing to standard output and standard error.
#pragma once

#include <string_view>

#include "analyzer/report/text_format.h"

namespace importgate::cli {

// Writes it all, or throws: a report that was cut short must not pass for a whole one.
void write_stdout(std::string_view text);

// Writes `importgate: message` on one line of standard error, its control characters escaped.
void print_error(std::string_view message);

// On only for a terminal, and never under NO_COLOR or TERM=dumb.
Colour colour_for(int fd);

}  // namespace importgate::cli
