// The policy of a `check`: searched for if none is named, and varying by path.
#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analyzer/policy/policy.h"
#include "lint/policy_loader.h"

namespace importgate::lint {

class ProjectPolicy {
 public:
  // `paths` are those to be checked. Throws if no policy is named, and the paths lie under
  // different policies.
  explicit ProjectPolicy(PolicyOptions options, const std::vector<std::string>& paths = {});
  // Exactly this policy, whose paths start at the working folder.
  explicit ProjectPolicy(Policy policy);

  const std::string& name() const { return root_.policy.name(); }
  bool is_nested() const { return root_.policy.settings().nested && root_.loader; }
  bool may_have_indirect() const;
  // Lets `exclude` and overrides reach those of `paths` that lie outside the policy's folder.
  void reach(const std::vector<std::string>& paths);
  // Adds --allow and --deny to the lists of the languages that are checked. Precedes for_file().
  void apply_flags(const std::set<Language>& languages);
  // All that the root's policy was made from; nothing for a policy that was given whole. Follows
  // apply_flags().
  std::optional<std::string> sources() const;

  // The rest are safe to call from several threads, and throw for a nested policy that is broken.
  // A `location` is absolute, with no symbolic link among its folders; or empty, for no path.
  bool excludes(const std::filesystem::path& location) const;
  // With the overrides that cover the file. Files with the same ones share their Settings.
  Policy for_file(const std::filesystem::path& location, Language language) const;
  // Before any override. Its paths start at the root policy's folder, even if it is nested.
  Policy governing(const std::filesystem::path& location, Language language) const;
  std::optional<std::string> path_in_policy(const std::filesystem::path& location) const;
  // Of all that a nested policy was made from; empty under the root's.
  std::string nested_digest_at(const std::filesystem::path& location) const;
  // The root's, and the nested policies that have been met.
  std::vector<Policy> policies_in_use() const;

 private:
  // One policy file, and what is made from it as it is needed.
  struct Scope {
    std::optional<PolicyLoader> loader;
    Policy policy;
    // Null for the root's.
    const Scope* above = nullptr;
    std::string digest;
    std::map<Language, Policy> with_flags;
    std::map<std::pair<Language, std::vector<std::size_t>>, Policy> with_overrides;
  };

  static Scope scope_of(PolicyLoader loader);
  // These three need the lock.
  Scope& scope_at(const std::filesystem::path& location) const;
  Scope& nest(const std::string& file, const std::filesystem::path& folder, Scope& above) const;
  const Policy& with_flags(Scope& scope, Language language) const;

  mutable std::mutex mutex_;
  mutable Scope root_;
  mutable std::deque<Scope> nested_;
  mutable std::map<std::filesystem::path, Scope*> by_folder_;
  std::set<Language> checked_;
  // Where the policy's paths start: at the first of these that holds the file.
  std::vector<std::filesystem::path> folders_;
};

}  // namespace importgate::lint
