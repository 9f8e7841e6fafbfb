// The packages that a JavaScript monorepo holds itself.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "lint/node/manifests.h"
#include "lint/node/workspace_yaml.h"

namespace importgate::lint {

// "@scope/name" and "/sub/path", for "@scope/name/sub/path".
std::pair<std::string_view, std::string_view> split_package(std::string_view specifier);

// What the nearest package.json gives as the version of a dependency; empty if it has none.
std::string_view dependency_in(const Manifest* manifest, std::string_view name);

class Workspaces {
 public:
  explicit Workspaces(Manifests& manifests) : manifests_(manifests) {}

  // The project's own package that code in `folder` gets by this name, or null.
  const Manifest* find(std::string_view name, std::string_view folder, std::string_view top);
  // What the catalogs give for a dependency, if its `version` is `catalog:` or the like.
  std::vector<std::string> catalog_versions(std::string_view name, std::string_view version,
                                            std::string_view folder, std::string_view top);

 private:
  using Members = std::map<std::string, const Manifest*, std::less<>>;

  // As npm, Yarn, pnpm and Lerna list them.
  const Members& members_of(const std::string& root);
  // Every package in the project, listed or not.
  const Members& packages_in(const std::string& top);
  const Manifest* find_member(std::string_view name, std::string_view folder, std::string_view top);
  const WorkspaceYaml& yaml_in(const std::string& root);

  Manifests& manifests_;
  std::map<std::string, Members> by_root_;
  std::map<std::string, Members> by_top_;
  std::map<std::string, WorkspaceYaml> yaml_by_root_;
};

}  // namespace importgate::lint
