// The operator's own programs, on the host. No script's text ever reaches these.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace importgate {

// The absolute path of a program, with links left as they are. A bare name is looked up in PATH,
// but never in a relative part of it: a script's folder must not supply its own sandbox.
std::optional<std::string> find_program(const std::string& name);

// A program that was installed with this one: see docs/install.md.
std::optional<std::string> find_own_program(const std::string& name);

// What a program prints. Throws unless it succeeds within 20 seconds, and Interrupted once
// `cancel_fd` is readable.
std::string ask_program(const std::vector<std::string>& argv, int cancel_fd);

}  // namespace importgate
