// The policy of a `check`: found by itself if none is named, and varying by path.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "analyzer/policy/policy.h"
#include "cli/policy_options.h"

namespace importgate::cli {

class ProjectPolicy {
 public:
  explicit ProjectPolicy(PolicyOptions options);

  // With no override applied.
  const Policy& base() const { return policy_; }
  // A `location` is absolute, with no symbolic link among its folders.
  bool excludes(const std::filesystem::path& location) const;
  Policy for_file(const std::filesystem::path& location) const;

 private:
  std::optional<std::string> path_in_policy(const std::filesystem::path& location) const;

  std::filesystem::path working_folder_;
  Policy policy_;
  std::filesystem::path policy_folder_;
};

}  // namespace importgate::cli
