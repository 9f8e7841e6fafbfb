// The files in which a project may keep its policy.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "analyzer/report/report.h"

namespace importgate::lint {

// Each gives a path from `working`. Both arguments are absolute.
std::optional<std::string> policy_file_in(const std::filesystem::path& folder,
                                          const std::filesystem::path& working);
// The nearest policy file at or above `folder`.
std::optional<std::string> find_policy_file(std::filesystem::path folder,
                                            const std::filesystem::path& working);
// The same, unless a policy further up in the repository has `nested`: then the outermost of those.
std::optional<std::string> find_root_policy(const std::filesystem::path& folder,
                                            const std::filesystem::path& working);

// For a report whose policy was found: adds a notice for each other policy above the
// checked files.
void note_unused_policies(Report& report);

}  // namespace importgate::lint
