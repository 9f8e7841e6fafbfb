// What a tsconfig.json or jsconfig.json says of where modules are.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lint/node/manifests.h"
#include "lint/node/workspaces.h"

namespace importgate::lint {

struct ModulePaths {
  // `compilerOptions.paths`, or null.
  const Value* paths = nullptr;
  // Of the file that has `paths`.
  std::string paths_folder;
  std::optional<std::string> base_url;
  std::optional<std::string> root_dir;
  std::optional<std::string> out_dir;
  // Of the file that was not extended, which is what `${configDir}` stands for.
  std::string config_folder;

  std::string path_of(std::string_view target, std::string_view from) const;
};

class TsConfigs {
 public:
  TsConfigs(Manifests& manifests, Workspaces& workspaces)
      : manifests_(manifests), workspaces_(workspaces) {}

  // Those of the nearest configuration, and then those of the configurations that it refers
  // to for its own files.
  const std::vector<ModulePaths>& for_folder(std::string_view folder, std::string_view top);

  // Generated files that a configuration extends, and that are not there.
  std::vector<Notice> notices;

 private:
  ModulePaths with_bases(const Manifest& config, std::string_view top);
  const Manifest* base_of(const Manifest& config, const Value& name, std::string_view top);
  const Manifest* config_at(const std::string& path);

  Manifests& manifests_;
  Workspaces& workspaces_;
  std::map<const Manifest*, std::vector<ModulePaths>> by_config_;
};

}  // namespace importgate::lint
