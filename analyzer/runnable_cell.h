// Rewrites IPython's syntax in a session's cell as plain Python, which is then both scanned and
// run.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "analyzer/report/report.h"

namespace importgate {

// What a session can do besides cells.
enum class SessionShell { none, runs_commands, installs_packages };

// The Python, or the invalid report of a cell with a magic or a `!` line that has no such form.
// A cell that is Python already comes back as it is. The code in a magic stays code, and the rest
// becomes calls of gate/guest/importgate_magics.py. Lines keep their numbers, except after a magic
// that needs two. `shell` decides only what the report advises.
std::variant<std::string, FileReport> runnable_cell(const std::string& path, std::string_view cell,
                                                    SessionShell shell);

}  // namespace importgate
