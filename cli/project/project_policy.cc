#include "cli/project/project_policy.h"

#include "analyzer/policy/load.h"
#include "cli/read_file.h"

namespace importgate::cli {
namespace {

namespace fs = std::filesystem;

// A broken link counts: reading it then fails, rather than a looser policy applying unnoticed.
bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

std::optional<std::string> find_policy_file(const fs::path& start) {
  for (fs::path folder = start;; folder = folder.parent_path()) {
    const fs::path own = (folder / "importgate.toml").lexically_relative(start);
    if (is_present(own)) return own.string();
    const fs::path shared = (folder / "pyproject.toml").lexically_relative(start);
    if (is_present(shared) && pyproject_has_policy(read_file(shared, kMaxPolicyBytes), shared))
      return shared.string();
    if (folder == folder.root_path()) return std::nullopt;
  }
}

PolicyOptions named_or_nearest(PolicyOptions options, const fs::path& start) {
  if (!options.policy) options.policy = find_policy_file(start);
  return options;
}

}  // namespace

ProjectPolicy::ProjectPolicy(PolicyOptions options)
    : working_folder_(fs::current_path()),
      loader_(named_or_nearest(std::move(options), working_folder_)),
      policy_(loader_.without_flags()),
      policy_folder_(fs::canonical((working_folder_ / policy_.name()).parent_path())) {}

void ProjectPolicy::apply_flags(const std::set<Language>& languages) {
  for (const Language language : {Language::python, Language::javascript}) {
    const Language other = language == Language::python ? Language::javascript : Language::python;
    // With no file to check, a mistake in a flag is still reported.
    if (!languages.contains(language) && !languages.empty()) continue;
    const bool shared = languages.contains(other) || languages.empty();
    with_flags_.emplace(language,
                        loader_.with_flags(language, shared ? std::optional(other) : std::nullopt));
  }
}

// A policy kept apart from the code, as in ci/policy.toml, speaks of the working folder's paths.
std::optional<std::string> ProjectPolicy::path_in_policy(const fs::path& location) const {
  for (const fs::path* folder : {&policy_folder_, &working_folder_}) {
    const fs::path relative = location.lexically_relative(*folder);
    if (!relative.empty() && *relative.begin() != "..") return relative.string();
  }
  return std::nullopt;
}

bool ProjectPolicy::excludes(const fs::path& location) const {
  const std::optional<std::string> path = path_in_policy(location);
  return path && policy_.excludes(*path);
}

Policy ProjectPolicy::for_file(const fs::path& location, Language language) const {
  const Policy& policy = with_flags_.at(language);
  const std::optional<std::string> path = path_in_policy(location);
  return path ? policy.for_path(*path) : policy;
}

}  // namespace importgate::cli
