#include "lint/node/tsconfig.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "analyzer/policy/spelling.h"
#include "lint/project/paths.h"

namespace importgate::lint {
namespace {

// Other references are to other projects. One in config/ must climb out to reach its files.
bool is_for_files_of(const Manifest& part, const Manifest& whole) {
  if (part.folder() == whole.folder()) return true;
  const std::vector<std::string> included = strings_in(part.find({"include"}));
  return folder_above(part.folder()) == whole.folder() && !included.empty() &&
         std::ranges::all_of(included,
                             [](const std::string& path) { return path.starts_with("../"); });
}

}  // namespace

std::string ModulePaths::path_of(std::string_view target, std::string_view from) const {
  constexpr std::string_view kConfigDir = "${configDir}";
  return target.starts_with(kConfigDir)
             ? joined(config_folder, "." + std::string(target.substr(kConfigDir.size())))
             : joined(from, target);
}

const Manifest* TsConfigs::config_at(const std::string& path) {
  if (!is_present(path) || is_folder(path)) {
    const Manifest* config = manifests_.at(path + ".json");
    return config != nullptr ? config : manifests_.at(path + "/tsconfig.json");
  }
  return manifests_.at(path);
}

const Manifest* TsConfigs::base_of(const Manifest& config, const Value& name,
                                   std::string_view top) {
  const std::string& written = name.text;
  if (written.starts_with("./") || written.starts_with("../") || written.starts_with('/')) {
    const std::string path = joined(config.folder(), written);
    const Manifest* base = config_at(path);
    const bool is_missing = !is_present(path) && !is_present(path + ".json");
    if (!is_missing || path.find("/node_modules/") != std::string::npos) return base;
    const std::string cause = "it extends " + backticked(written) + ", which is missing";
    // Frameworks write a configuration into a hidden folder, such as .nuxt, as they build.
    if (path.find("/.", top.size()) == std::string::npos) {
      manifests_.note_fault(config.path, name.line, cause);
    } else {
      const auto shown =
          std::filesystem::path(config.path).lexically_proximate(std::filesystem::current_path());
      notices.push_back({.path = shown.generic_string(),
                         .line = static_cast<std::uint32_t>(name.line),
                         .rule = Rule::unscanned_source,
                         .message = cause + ", so its aliases are not followed"});
    }
    return nullptr;
  }
  const auto [package, subpath] = split_package(written);
  if (const Manifest* own = workspaces_.find(package, config.folder(), top)) {
    return config_at(std::string(own->folder()).append(subpath));
  }
  // A package that is not installed cannot know this project's paths.
  for (std::string_view folder = config.folder();; folder = folder_above(folder)) {
    if (const Manifest* base = config_at(joined(folder, "node_modules/" + written))) return base;
    if (folder.size() <= top.size()) return nullptr;
  }
}

ModulePaths TsConfigs::with_bases(const Manifest& config, std::string_view top) {
  ModulePaths result{.config_folder = std::string(config.folder())};
  // Depth first and the last base first, so that the first value met is the one in force.
  std::vector<std::pair<const Manifest*, std::size_t>> pending{{&config, 0}};
  std::vector<const Manifest*> chain;
  std::set<const Manifest*> seen;
  while (!pending.empty()) {
    const auto [next, depth] = pending.back();
    pending.pop_back();
    if (!seen.insert(next).second) continue;
    chain.resize(depth);
    chain.push_back(next);
    if (result.paths == nullptr) {
      result.paths = next->find({"compilerOptions", "paths"});
      result.paths_folder = next->folder();
    }
    for (const auto& [key, folder] :
         {std::pair("baseUrl", &result.base_url), std::pair("rootDir", &result.root_dir),
          std::pair("outDir", &result.out_dir)}) {
      const std::string_view written = next->text({"compilerOptions", key});
      if (!*folder && !written.empty()) *folder = result.path_of(written, next->folder());
    }
    const Value* extends = next->find({"extends"});
    if (extends == nullptr) continue;
    for (const Value& name :
         extends->type == Value::Type::list ? extends->items : std::vector{*extends}) {
      const Manifest* base = name.text.empty() ? nullptr : base_of(*next, name, top);
      if (std::ranges::count(chain, base) > 0) {
        manifests_.note_fault(next->path, name.line,
                              "`extends` makes a cycle: it leads back to " + backticked(name.text));
      } else if (base != nullptr) {
        pending.emplace_back(base, depth + 1);
      }
    }
  }
  return result;
}

const std::vector<ModulePaths>& TsConfigs::for_folder(std::string_view folder,
                                                      std::string_view top) {
  const Manifest* config = manifests_.nearest("tsconfig.json", folder, top);
  const Manifest* other = manifests_.nearest("jsconfig.json", folder, top);
  if (config == nullptr || (other != nullptr && other->folder().size() > config->folder().size())) {
    config = other;
  }
  const auto [slot, is_new] = by_config_.try_emplace(config);
  if (!is_new || config == nullptr) return slot->second;
  slot->second.push_back(with_bases(*config, top));
  for (const std::string& path : strings_in(config->find({"references"}))) {
    const Manifest* part = config_at(joined(config->folder(), path));
    if (part != nullptr && is_for_files_of(*part, *config)) {
      slot->second.push_back(with_bases(*part, top));
    }
  }
  return slot->second;
}

}  // namespace importgate::lint
