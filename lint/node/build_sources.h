// The sources of files that a build writes, which a package.json names in their place.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lint/node/tsconfig.h"

namespace importgate::lint {

// Where the source of `built` may be, without an extension and the likeliest first. Empty unless
// the path is in the `outDir` of one of the package's `configs`, or in a folder such as dist/.
std::vector<std::string> sources_of_build(std::string_view built, std::string_view package_folder,
                                          const std::vector<ModulePaths>& configs);

}  // namespace importgate::lint
