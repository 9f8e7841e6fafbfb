// What pnpm-workspace.yaml and .yarnrc.yml say of a monorepo's packages.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lint/node/manifests.h"

namespace importgate::lint {

struct WorkspaceYaml {
  // The list under `packages:`.
  std::vector<std::string> patterns;
  // Each version that starts with `npm:` or `jsr:`, as in a catalog, by its dependency's name.
  std::multimap<std::string, std::string, std::less<>> aliases;
};

// Reads those of the two files that are in the folder, and notes what is wrong with them.
WorkspaceYaml read_workspace_yaml(const std::string& folder, Manifests& manifests);

}  // namespace importgate::lint
