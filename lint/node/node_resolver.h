// Where a JavaScript specifier leads in a project, by the rules of Node and TypeScript.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/check.h"
#include "lint/node/module_files.h"
#include "lint/node/tsconfig.h"
#include "lint/project/local_modules.h"

namespace importgate::lint {

// Safe to share between threads.
class NodeResolver {
 public:
  struct Resolved {
    Resolution resolution;
    // The project's source that it leads to, if any, even if a check leaves that out.
    std::string source;
  };

  NodeResolver(LocalModules& modules, const ProjectPolicy& policy)
      : modules_(modules), policy_(policy) {}

  // Reads the manifests that govern the file, so that a broken one shows even if no import needs
  // it.
  void read_manifests_for(const SourceFile& file);
  Resolved resolve(const SourceFile& file, std::string_view specifier, bool is_required);

  // Adds what is wrong with the manifests that were read.
  void report_on_manifests(Report& report);

 private:
  // What all the files of one folder share.
  struct Place {
    std::string folder;
    std::string top;
    const Manifest* package = nullptr;
    const std::vector<ModulePaths>* configs = nullptr;
  };
  class Lookup;

  const Place& place_of(const SourceFile& file);

  std::mutex mutex_;
  LocalModules& modules_;
  const ProjectPolicy& policy_;
  Manifests manifests_;
  Workspaces workspaces_{manifests_};
  TsConfigs configs_{manifests_, workspaces_};
  ModuleFiles files_{manifests_};
  std::map<std::string, Place, std::less<>> places_;
};

}  // namespace importgate::lint
