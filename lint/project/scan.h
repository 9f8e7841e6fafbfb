// Checks files and folders on disk.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/report/report.h"
#include "lint/project/project_policy.h"

namespace importgate::lint {

struct ScanOptions {
  // A policy that was given whole is never cached.
  bool use_cache = true;
  bool use_gitignore = true;
  // Whether `exclude` covers named paths too.
  bool force_exclude = false;
  // Whether a scanned file may vouch for an import of its name, as a policy's example must not.
  bool files_are_modules = true;
  // If not, a report may lack the findings that are allowed, which are most of them.
  bool needs_allowed_findings = true;
  // Of the same paths, under a policy that allowed no more: what passed is not scanned again.
  const Report* earlier = nullptr;
};

// A report's text has only the lines of its refused and skipped findings; the others are empty.
// A file that cannot be read is reported as invalid, and the rest are still scanned.
// `language` is that of standard input and of the files that are named.
Report scan_paths(const std::vector<std::string>& paths, std::optional<NamedLanguage> language,
                  ProjectPolicy& policy, const ScanOptions& options = {});

}  // namespace importgate::lint
