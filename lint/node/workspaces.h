// The packages that a JavaScript monorepo holds itself.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "lint/node/manifests.h"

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

 private:
  using Members = std::map<std::string, const Manifest*, std::less<>>;

  // As npm, Yarn, pnpm and Lerna list them.
  const Members& members_of(const std::string& root);

  Manifests& manifests_;
  std::map<std::string, Members> by_root_;
};

}  // namespace importgate::lint
