// Checks files and folders on disk.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/report/report.h"
#include "cli/project/project_policy.h"

namespace importgate::cli {

// A file that cannot be read is reported as invalid, and the rest are still scanned.
// `language` is that of standard input and of the files that are named.
Report scan_paths(const std::vector<std::string>& paths, std::optional<Language> language,
                  ProjectPolicy policy);

}  // namespace importgate::cli
