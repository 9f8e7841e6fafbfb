// Paths in a policy that match nothing, as after a typing error or a move.
#pragma once

#include <string>
#include <vector>

#include "lint/project/source_files.h"

namespace importgate::lint {

// Only for policies whose whole folder is among `named_paths`. A policy that is extended may serve
// other projects too, so its paths are left alone.
std::vector<Notice> find_stale_paths(const ProjectPolicy& policy,
                                     const std::vector<std::string>& named_paths,
                                     const std::vector<SourceFile>& files);

}  // namespace importgate::lint
