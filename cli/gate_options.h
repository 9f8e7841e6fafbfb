// --min-isolation, --python, --node-modules and --mount, for every subcommand that starts
// sandboxes.
#pragma once

#include <string>

#include "cli/parser.h"
#include "gate/request.h"

namespace importgate::cli {

// Throws, naming the tiers, if `name` is none of them.
Isolation parse_isolation(const std::string& name);

void add_isolation_option(Parser parser, std::string& floor);
void add_python_option(Parser parser, std::string& python);
void add_node_modules_option(Parser parser, std::string& folder);
void add_mount_option(Parser parser, std::vector<std::string>& mounts);

}  // namespace importgate::cli
