#include "lint/policy/chosen.h"

#include "analyzer/policy/load_settings.h"
#include "analyzer/policy/module_name.h"
#include "analyzer/policy/spelling.h"
#include "analyzer/report/safe_text.h"
#include "lint/policy_loader.h"
#include "lint/project/project_policy.h"
#include "lint/project/source_files.h"

namespace importgate::lint {

ChosenPolicy choose_policy(const PolicyRequest& request, const std::vector<std::string>& paths) {
  const PolicyOptions& options = request.options;
  const std::string name =
      options.policy ? *options.policy : ProjectPolicy(PolicyOptions(), paths).name();
  const Language language = choose_language(request.language, "");
  const Settings settings = load_settings(
      name, read_policy_file, {split_lists(options.allow), split_lists(options.deny), language});
  if (!settings.nested || !std::filesystem::is_regular_file(name) ||
      (options.policy && paths.empty())) {
    return {name, settings, make_policy(name, settings)};
  }
  ProjectPolicy project({name, options.allow, options.deny});
  project.apply_flags({language});
  const Policy policy =
      project.governing(planned_location(paths.empty() ? "-" : paths.front()), language);
  return {policy.name(), policy.settings(), policy, name};
}

std::vector<ChosenPolicy> policies_nested_in(const ChosenPolicy& root) {
  if (!root.settings.nested || root.name != root.root_name ||
      !std::filesystem::is_regular_file(root.name))
    return {};
  const ProjectPolicy project(PolicyOptions{.policy = root.name});
  FilterSettings settings{.policy = project};
  // The walk asks each folder's policy what it excludes.
  find_source_files({planned_location(root.name).parent_path().string()}, std::nullopt, settings);
  std::vector<ChosenPolicy> nested;
  for (const Policy& policy : project.policies_in_use()) {
    if (policy.name() != root.name)
      nested.push_back({policy.name(), policy.settings(), policy, root.name});
  }
  return nested;
}

std::filesystem::path planned_location(const std::string& path) {
  const std::filesystem::path absolute = std::filesystem::absolute(path);
  return std::filesystem::weakly_canonical(absolute.parent_path()) / absolute.filename();
}

std::optional<Entry> try_entry(Language language, List list, std::string_view text) {
  try {
    return parse_entry(language, list, text);
  } catch (const PolicyError&) {
    return std::nullopt;
  }
}

bool is_plain_name(Language language, std::string_view text) {
  const std::optional<Entry> entry = try_entry(language, List::allow, text);
  return entry && entry->kind == Entry::Kind::name && entry->canonical == text;
}

std::string_view name_of(List list) {
  return list == List::allow ? "allow" : "deny";
}

std::string describe(const Place& place) {
  return escape_controls(place.file) + (place.line == 0 ? "" : ":" + std::to_string(place.line));
}

std::string describe(const Entry& entry) {
  return std::string(name_of(entry.list)) + " " + backticked(entry.written) + " (" +
         describe(entry.place) + ")";
}

std::string in_language(Language language) {
  const Ecosystem& ecosystem = ecosystem_of(language);
  return ecosystem.policy_table.empty() ? "" : "in " + std::string(ecosystem.title) + ", ";
}

std::string counted(std::size_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

}  // namespace importgate::lint
