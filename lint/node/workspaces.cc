#include "lint/node/workspaces.h"

#include <re2/re2.h>

#include <algorithm>

#include "analyzer/policy/glob.h"
#include "analyzer/policy/module_name.h"
#include "analyzer/words.h"
#include "lint/platform.h"
#include "lint/read_file.h"

namespace importgate::lint {
namespace {

// The list under `packages:`, in either of YAML's styles.
std::vector<std::string> pnpm_patterns(const std::string& root) {
  static const RE2 kList(R"((?m)^packages:[ \t]*(\[[^\]]*\]|(?:(?:[ \t#-].*)?\n)*(?:[ \t-].*)?))");
  static const RE2 kItem(R"re(#.*|"([^"]*)"|'([^']*)'|([^\s,\[\]#-][^\s,\[\]]*))re");
  std::string text = read_file_or_nothing(root + "/pnpm-workspace.yaml", 1 << 20);
  std::erase(text, '\r');
  std::string list;
  RE2::PartialMatch(text, kList, &list);
  std::vector<std::string> patterns;
  re2::StringPiece rest(list);
  for (std::string a, b, c; RE2::FindAndConsume(&rest, kItem, &a, &b, &c);) {
    if (!a.append(b).append(c).empty()) patterns.push_back(a);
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
  std::vector<std::string> patterns = pnpm_patterns(root);
  const auto add = [&](const Value* list) {
    std::ranges::move(strings_in(list), std::back_inserter(patterns));
  };
  if (manifest != nullptr) {
    const Value* packages = manifest->find({"workspaces", "packages"});
    add(packages != nullptr ? packages : manifest->find({"workspaces"}));
    if (const Manifest* lerna = manifests_.at(root + "/lerna.json")) add(lerna->find({"packages"}));
  }
  try {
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

const Manifest* Workspaces::find(std::string_view name, std::string_view folder,
                                 std::string_view top) {
  if (const Manifest* own = manifests_.nearest("package.json", folder, top)) {
    if (own->text({"name"}) == name && own->find({"exports"}) != nullptr) return own;
    const std::string_view version = dependency_in(own, name);
    const std::size_t colon = version.find(':');
    if (colon != std::string_view::npos &&
        is_one_of(version.substr(0, colon), "file link portal")) {
      const std::string linked = joined(own->folder(), version.substr(colon + 1));
      return linked.starts_with(top) ? manifests_.at(linked + "/package.json") : nullptr;
    }
  }
  for (;; folder = folder_above(folder)) {
    const Members& members = members_of(std::string(folder));
    if (const auto found = members.find(name); found != members.end()) return found->second;
    if (folder.size() <= top.size()) return nullptr;
  }
}

}  // namespace importgate::lint
