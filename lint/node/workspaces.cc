#include "lint/node/workspaces.h"

#include <algorithm>

#include "analyzer/policy/glob.h"
#include "analyzer/policy/module_name.h"
#include "analyzer/words.h"
#include "lint/platform.h"

namespace importgate::lint {
namespace {

constexpr std::size_t kMostPatterns = 10'000;

// "a/x" and "b/x" for "{a,b}/x". Throws GlobError.
std::vector<std::string> without_braces(std::vector<std::string> pending) {
  std::vector<std::string> patterns;
  for (std::size_t i = 0; i < pending.size(); ++i) {
    const std::string pattern = std::move(pending[i]);
    const std::size_t close = pattern.find('}');
    const std::size_t open = close == std::string::npos ? close : pattern.rfind('{', close);
    if (open == std::string::npos) {
      patterns.push_back(pattern);
      continue;
    }
    const std::string choices = pattern.substr(open + 1, close - open - 1) + ",";
    for (const std::string_view choice : split(choices, ',')) {
      if (pending.size() >= kMostPatterns)
        throw GlobError("its braces stand for too many patterns");
      pending.push_back(pattern.substr(0, open).append(choice).append(pattern, close + 1));
    }
  }
  return patterns;
}

// Relative to the root. A walk goes only as deep as the pattern can match.
std::vector<std::string> folders_matching(const std::string& root, std::string_view pattern) {
  const Glob glob(pattern, Glob::Dialect::policy);
  const std::size_t wildcard = pattern.find_first_of("*?[");
  if (wildcard == std::string_view::npos) return {std::string(pattern)};
  const bool is_deep = pattern.find("**") != std::string_view::npos;
  std::vector<std::string> found;
  std::vector<std::string> pending{
      std::string(pattern.substr(0, pattern.rfind('/', wildcard) + 1))};
  while (!pending.empty()) {
    const std::string prefix = std::move(pending.back());
    pending.pop_back();
    std::error_code ignored;
    for (const auto& [name, is_folder, is_link] :
         platform::list_folder((root + "/").append(prefix), ignored)) {
      if (!is_folder || name == "node_modules" || name.starts_with('.')) continue;
      const std::string path = prefix + name;
      if (glob.matches(path)) found.push_back(path);
      if (is_deep || std::ranges::count(path, '/') < std::ranges::count(pattern, '/')) {
        pending.push_back(path + "/");
      }
    }
  }
  return found;
}

std::string_view plain_pattern(std::string_view pattern) {
  if (pattern.starts_with('!')) pattern.remove_prefix(1);
  if (pattern.starts_with("./")) pattern.remove_prefix(2);
  if (pattern.ends_with('/')) pattern.remove_suffix(1);
  return pattern;
}

}  // namespace

std::pair<std::string_view, std::string_view> split_package(std::string_view specifier) {
  const std::string_view name = first_component(Language::javascript, specifier);
  return {name, specifier.substr(name.size())};
}

std::string_view dependency_in(const Manifest* manifest, std::string_view name) {
  if (manifest == nullptr) return {};
  for (const std::string_view list :
       {"dependencies", "devDependencies", "optionalDependencies", "peerDependencies"}) {
    if (const auto version = manifest->text({list, name}); !version.empty()) return version;
  }
  return {};
}

const Workspaces::Members& Workspaces::members_of(const std::string& root) {
  const auto [slot, is_new] = by_root_.try_emplace(root);
  const Manifest* manifest = is_new ? manifests_.at(root + "/package.json") : nullptr;
  if (!is_new) return slot->second;
  std::vector<std::string> patterns = yaml_in(root).patterns;
  const auto add = [&](const Value* list) {
    std::ranges::move(strings_in(list), std::back_inserter(patterns));
  };
  if (manifest != nullptr) {
    const Value* packages = manifest->find({"workspaces", "packages"});
    add(packages != nullptr ? packages : manifest->find({"workspaces"}));
    if (const Manifest* lerna = manifests_.at(root + "/lerna.json")) add(lerna->find({"packages"}));
  }
  try {
    patterns = without_braces(std::move(patterns));
    std::vector<Glob> excluded;
    for (const std::string& pattern : patterns) {
      if (pattern.starts_with('!'))
        excluded.emplace_back(plain_pattern(pattern), Glob::Dialect::policy);
    }
    for (const std::string& pattern : patterns) {
      if (pattern.starts_with('!')) continue;
      for (const std::string& folder : folders_matching(root, plain_pattern(pattern))) {
        if (std::ranges::any_of(excluded, [&](const Glob& glob) {
              return glob.matches(folder) || glob.matches(folder + "/");
            })) {
          continue;
        }
        const Manifest* package = manifests_.at(joined(root, folder) + "/package.json");
        if (package != nullptr) slot->second.emplace(package->text({"name"}), package);
      }
    }
  } catch (const GlobError& error) {
    manifests_.note_fault(root + "/package.json", 1,
                          std::string("a workspace's pattern cannot be read: ") + error.what());
  }
  return slot->second;
}

// Of two with one name, the deeper is more often a copy that a build made.
const Workspaces::Members& Workspaces::packages_in(const std::string& top) {
  const auto [slot, is_new] = by_top_.try_emplace(top);
  if (!is_new) return slot->second;
  std::vector<std::string> folders = folders_matching(top, "**");
  std::ranges::sort(folders, {}, [](const std::string& folder) {
    return std::pair(std::ranges::count(folder, '/'), std::string_view(folder));
  });
  // These may be fixtures, which no import needs and which may be broken on purpose.
  Manifests unlisted;
  for (const std::string& folder : folders) {
    const Manifest* package = unlisted.at(joined(top, folder) + "/package.json");
    if (package != nullptr)
      slot->second.emplace(package->text({"name"}), manifests_.at(package->path));
  }
  return slot->second;
}

const WorkspaceYaml& Workspaces::yaml_in(const std::string& root) {
  const auto [slot, is_new] = yaml_by_root_.try_emplace(root);
  if (is_new) slot->second = read_workspace_yaml(root, manifests_);
  return slot->second;
}

const Manifest* Workspaces::find_member(std::string_view name, std::string_view folder,
                                        std::string_view top) {
  for (;; folder = folder_above(folder)) {
    const Members& members = members_of(std::string(folder));
    if (const auto found = members.find(name); found != members.end()) return found->second;
    if (folder.size() <= top.size()) return nullptr;
  }
}

const Manifest* Workspaces::find(std::string_view name, std::string_view folder,
                                 std::string_view top) {
  const Manifest* own = manifests_.nearest("package.json", folder, top);
  if (own == nullptr) return find_member(name, folder, top);
  if (own->text({"name"}) == name && own->find({"exports"}) != nullptr) return own;
  const std::string_view version = dependency_in(own, name);
  const std::size_t colon = version.find(':');
  if (colon == std::string_view::npos) return find_member(name, folder, top);
  const std::string_view protocol = version.substr(0, colon);
  const std::string_view target = version.substr(colon + 1);
  const bool is_workspace = protocol == "workspace";
  // pnpm starts a workspace's path with a dot.
  if (is_one_of(protocol, "file link portal") || (is_workspace && target.starts_with('.'))) {
    const std::string linked = joined(own->folder(), target);
    return linked.starts_with(top) ? manifests_.at(linked + "/package.json") : nullptr;
  }
  if (is_workspace) {
    // Yarn starts it at the root.
    const std::string linked = joined(top, target);
    const bool may_be_path = linked.starts_with(std::string(top) + "/");
    if (const Manifest* package = may_be_path ? manifests_.at(linked + "/package.json") : nullptr)
      return package;
    // As in "workspace:other@*".
    if (const std::size_t at = target.find('@', 1); at != std::string_view::npos)
      name = target.substr(0, at);
  }
  const Manifest* member = find_member(name, folder, top);
  if (member != nullptr || !is_workspace) return member;
  // Some other tool lists it, such as Rush.
  const Members& all = packages_in(std::string(top));
  const auto found = all.find(name);
  return found == all.end() ? nullptr : found->second;
}

std::vector<std::string> Workspaces::catalog_versions(std::string_view name,
                                                      std::string_view version,
                                                      std::string_view folder,
                                                      std::string_view top) {
  if (!version.starts_with("catalog:")) return {};
  const std::string_view catalog = version.substr(version.find(':') + 1);
  std::vector<std::string> versions;
  for (;; folder = folder_above(folder)) {
    const auto [first, last] = yaml_in(std::string(folder)).aliases.equal_range(name);
    for (auto alias = first; alias != last; ++alias) versions.push_back(alias->second);
    // Bun keeps its catalogs in package.json.
    if (const Manifest* root = manifests_.at(std::string(folder) + "/package.json")) {
      for (const std::string_view listed :
           {root->text({"catalog", name}), root->text({"catalogs", catalog, name}),
            root->text({"workspaces", "catalog", name}),
            root->text({"workspaces", "catalogs", catalog, name})}) {
        if (!listed.empty()) versions.emplace_back(listed);
      }
    }
    if (folder.size() <= top.size()) return versions;
  }
}

}  // namespace importgate::lint
