#include "lint/project/project_policy.h"

#include <algorithm>
#include <ranges>

#include "analyzer/policy/load.h"
#include "lint/digest.h"
#include "lint/project/cache_encoding.h"
#include "lint/project/paths.h"
#include "lint/project/policy_search.h"

namespace importgate::lint {
namespace {

namespace fs = std::filesystem;

fs::path folder_of(const std::string& path) {
  const fs::path location = locate(path);
  return is_folder(location) ? location : location.parent_path();
}

std::optional<std::string> find_policy_for(const std::vector<std::string>& paths) {
  const fs::path working = fs::current_path();
  const std::optional<std::string> ours = find_root_policy(working, working);
  const fs::path our_folder = ours ? locate(*ours).parent_path() : fs::path();
  std::optional<std::string> chosen = ours;
  const std::string* deciding_path = nullptr;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    // A missing path has an error of its own.
    if (path != "-" && !is_present(path)) continue;
    const fs::path folder = path == "-" ? working : folder_of(path);
    if (!seen.insert(folder).second) continue;
    std::optional<std::string> found;
    if (!path_within(our_folder, folder)) found = find_root_policy(folder, working);
    if (!found) found = ours;
    if (deciding_path != nullptr && found != chosen) {
      throw PolicyError(*deciding_path + " comes under the policy `" + chosen.value_or("standard") +
                        "`, and " + path + " under `" + found.value_or("standard") +
                        "`; check them separately, or choose one with --policy");
    }
    chosen = found;
    deciding_path = &path;
  }
  return chosen;
}

PolicyLoader named_or_nearest(PolicyOptions options, const std::vector<std::string>& paths) {
  if (!options.policy) options.policy = find_policy_for(paths);
  return PolicyLoader(std::move(options));
}

std::string sources_of(const PolicyLoader& loader) {
  std::string bytes;
  append_field(bytes, loader.options().policy.value_or(""));
  for (const auto* lists : {&loader.options().allow, &loader.options().deny}) {
    append_field(bytes, std::to_string(lists->size()));
    for (const std::string& list : *lists) append_field(bytes, list);
  }
  for (const auto& [path, content] : loader.files()) {
    append_field(bytes, path);
    append_field(bytes, content);
  }
  return bytes;
}

bool has_locks(const Policy& policy) {
  return std::ranges::any_of(kLanguages, [&](Language language) {
    return !policy.settings().lists(language).locked.empty();
  });
}

}  // namespace

ProjectPolicy::Scope ProjectPolicy::scope_of(PolicyLoader loader) {
  Policy policy = loader.without_flags();
  return {std::move(loader), std::move(policy)};
}

// A policy kept apart from the code, as in ci/policy.toml, speaks of the working folder's paths.
ProjectPolicy::ProjectPolicy(PolicyOptions options, const std::vector<std::string>& paths)
    : root_(scope_of(named_or_nearest(std::move(options), paths))),
      folders_{fs::canonical(fs::absolute(name()).parent_path()), fs::current_path()} {}

ProjectPolicy::ProjectPolicy(Policy policy)
    : root_{.policy = std::move(policy)}, folders_{fs::current_path()} {}

bool ProjectPolicy::may_have_indirect() const {
  return is_nested() ||
         std::ranges::any_of(root_.policy.settings().overrides,
                             [](const Override& item) { return item.indirect == true; });
}

void ProjectPolicy::reach(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (path == "-" || !is_present(path)) continue;
    fs::path folder = folder_of(path);
    if (path_in_policy(folder)) continue;
    while (folder != folder.root_path() && is_package(folder)) folder = folder.parent_path();
    folders_.push_back(std::move(folder));
  }
}

void ProjectPolicy::apply_flags(const std::set<Language>& languages) {
  // With no file to check, a mistake in a flag is still reported.
  checked_ =
      languages.empty() ? std::set<Language>(kLanguages.begin(), kLanguages.end()) : languages;
  for (const Language language : checked_) with_flags(root_, language);
}

const Policy& ProjectPolicy::with_flags(Scope& scope, Language language) const {
  if (const auto known = scope.with_flags.find(language); known != scope.with_flags.end()) {
    return known->second;
  }
  Policy policy = scope.loader ? scope.loader->with_flags(language, checked_) : scope.policy;
  return scope.with_flags.emplace(language, std::move(policy)).first->second;
}

std::optional<std::string> ProjectPolicy::sources() const {
  return root_.loader ? std::optional(sources_of(*root_.loader)) : std::nullopt;
}

ProjectPolicy::Scope& ProjectPolicy::nest(const std::string& file, const fs::path& folder,
                                          Scope& above) const {
  PolicyOptions options = root_.loader.value().options();
  options.policy = file;
  const auto folder_of = [this, folder](const std::string& name) -> std::optional<std::string> {
    const fs::path location = locate(name);
    if (location == locate(this->name())) return "";
    const bool governs =
        location.filename() == "importgate.toml" || location.filename() == "pyproject.toml";
    const auto path = path_in_policy(location.parent_path());
    if (!governs || !path || !path_within(location.parent_path(), folder)) return std::nullopt;
    return *path == "." ? "" : *path + "/";
  };
  Scope& scope = nested_.emplace_back(scope_of({std::move(options), folder_of, above.policy}));
  scope.above = &above;
  scope.digest = sha256(above.digest + sources_of(scope.loader.value()));
  return scope;
}

ProjectPolicy::Scope& ProjectPolicy::scope_at(const fs::path& location) const {
  if (!is_nested()) return root_;
  std::vector<fs::path> unknown;
  Scope* scope = &root_;
  for (fs::path folder = location.parent_path(); path_in_policy(folder).value_or(".") != ".";
       folder = folder.parent_path()) {
    if (const auto known = by_folder_.find(folder); known != by_folder_.end()) {
      scope = known->second;
      break;
    }
    unknown.push_back(folder);
  }
  for (const fs::path& folder : unknown | std::views::reverse) {
    if (const auto file = policy_file_in(folder, fs::current_path()))
      scope = &nest(*file, folder, *scope);
    by_folder_.emplace(folder, scope);
  }
  return *scope;
}

std::optional<std::string> ProjectPolicy::path_in_policy(const fs::path& location) const {
  for (const fs::path& folder : folders_) {
    if (std::optional<std::string> path = path_within(folder, location)) return path;
  }
  return std::nullopt;
}

// A nested policy cannot undo a lock by excluding files, so those are still checked for locks.
bool ProjectPolicy::excludes(const fs::path& location) const {
  const std::optional<std::string> path = path_in_policy(location);
  if (!path || *path == ".") return false;
  if (root_.policy.excludes(*path)) return true;
  const std::scoped_lock lock(mutex_);
  for (const Scope* scope = &scope_at(location); scope->above != nullptr; scope = scope->above) {
    if (!has_locks(scope->above->policy) && scope->policy.excludes(*path)) return true;
  }
  return false;
}

Policy ProjectPolicy::governing(const fs::path& location, Language language) const {
  const std::scoped_lock lock(mutex_);
  return with_flags(scope_at(location), language);
}

Policy ProjectPolicy::for_file(const fs::path& location, Language language) const {
  const std::optional<std::string> path = path_in_policy(location);
  const std::scoped_lock lock(mutex_);
  Scope& scope = scope_at(location);
  const Policy& policy = with_flags(scope, language);
  if (!path) return policy;
  std::vector<std::size_t> indices = overrides_for(policy.settings(), *path);
  const bool is_only_for_locks = scope.above != nullptr && has_locks(scope.above->policy) &&
                                 policy.excludes(*path) && !root_.policy.excludes(*path);
  if (is_only_for_locks) indices = {policy.settings().overrides.size()};
  if (indices.empty()) return policy;
  const auto key = std::pair(language, indices);
  if (const auto known = scope.with_overrides.find(key); known != scope.with_overrides.end()) {
    return known->second;
  }
  Settings settings = policy.settings();
  if (is_only_for_locks) settings.overrides.push_back({.mode = Mode::none});
  return scope.with_overrides
      .emplace(key, make_policy(policy.name(), with_overrides(std::move(settings), indices)))
      .first->second;
}

std::string ProjectPolicy::nested_digest_at(const fs::path& location) const {
  const std::scoped_lock lock(mutex_);
  return scope_at(location).digest;
}

std::vector<Policy> ProjectPolicy::policies_in_use() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Policy> policies{root_.policy};
  for (const Scope& scope : nested_) policies.push_back(scope.policy);
  return policies;
}

}  // namespace importgate::lint
