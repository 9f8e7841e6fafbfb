// Checks files and folders on disk.
#pragma once

#include <string>
#include <vector>

#include "analyzer/report/report.h"
#include "cli/project/project_policy.h"

namespace importgate::cli {

// A file that cannot be read is reported as invalid, and the rest are still scanned.
Report scan_paths(const std::vector<std::string>& paths, const ProjectPolicy& policy);

}  // namespace importgate::cli
