// The packages that the operator gives to JavaScript.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "gate/runtime/python_packages.h"

namespace importgate {

// Node looks for packages in each folder above a script, and so here last.
inline constexpr const char* kNodeModules = "/node_modules";

// The folder itself if it is named node_modules, or else the one in it.
std::optional<std::filesystem::path> find_node_modules(const std::string& folder);

// Those that a script can import, by name.
std::vector<Package> list_node_packages(const std::string& node_modules);

}  // namespace importgate
