// The `check` command: finds the policy, scans, applies the baseline and writes the report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lint/policy_loader.h"
#include "lint/project/scan.h"

namespace importgate::lint {

struct OutputOptions {
  std::string format = "text";
  std::optional<std::string> baseline;
  std::optional<std::string> write_baseline;
  bool no_baseline = false;
  bool fail_on_stale = false;
};

struct CheckOptions {
  // The working folder if there are none.
  std::vector<std::string> paths;
  std::optional<NamedLanguage> language;
  PolicyOptions policy;
  ScanOptions scan;
  OutputOptions output;
};

// Says whether the check passed. Throws for a usage or policy error.
bool run_check(CheckOptions options);

}  // namespace importgate::lint
