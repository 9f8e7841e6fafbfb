// The policy of a `check`: found by itself if none is named, and varying by path.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "analyzer/policy/policy.h"
#include "cli/policy_options.h"

namespace importgate::cli {

class ProjectPolicy {
 public:
  explicit ProjectPolicy(PolicyOptions options);

  const std::string& name() const { return policy_.name(); }
  // Adds --allow and --deny to the lists of the languages that are checked. Precedes for_file().
  void apply_flags(const std::set<Language>& languages);
  // A `location` is absolute, with no symbolic link among its folders; or empty, for no path.
  bool excludes(const std::filesystem::path& location) const;
  Policy for_file(const std::filesystem::path& location, Language language) const;

 private:
  std::optional<std::string> path_in_policy(const std::filesystem::path& location) const;

  std::filesystem::path working_folder_;
  PolicyLoader loader_;
  Policy policy_;
  std::map<Language, Policy> with_flags_;
  std::filesystem::path policy_folder_;
};

}  // namespace importgate::cli
