// Checks a request's paths and limits, before anything is scanned or started.
#pragma once

#include <string>
#include <string_view>

#include "gate/grant_limits.h"
#include "gate/request.h"

namespace importgate {

// Throws a Refusal if a limit is out of range.
void check_limits(const Limits& limits);
void check_grant_limits(const GrantLimits& limits);

// Throws a Refusal if the inputs are too large. `admit` checks this too.
void check_input_size(const Request& request);

// The plain form of a path inside the workspace. Throws a Refusal, which calls it a `role`, if
// it leaves the workspace or could not be a file's name.
std::string workspace_path(std::string_view path, std::string_view role);

// The same for a folder, which is empty for the workspace itself.
std::string workspace_folder(std::string_view path, std::string_view role);

// Puts every path in its plain form, or throws a Refusal.
void admit(Request& request);
// The same for all but its script and its limits. A command is not scanned, so it may set any
// variable.
void admit_inputs(Request& request, bool is_scanned);

}  // namespace importgate
