#include "lint/node/build_sources.h"

#include <optional>

#include "analyzer/words.h"
#include "lint/project/paths.h"

namespace importgate::lint {
namespace {

std::string_view without_extension(std::string_view path) {
  for (const std::string_view extension : split(".d.ts .d.mts .d.cts .js .mjs .cjs .jsx")) {
    if (path.ends_with(extension)) return path.substr(0, path.size() - extension.size());
  }
  return path;
}

}  // namespace

std::vector<std::string> sources_of_build(std::string_view built, std::string_view package_folder,
                                          const std::vector<ModulePaths>& configs) {
  const std::string_view stem = without_extension(built);
  std::vector<std::string> sources;
  const auto add_usual = [&](std::string_view rest) {
    sources.push_back(joined(package_folder, "src/" + std::string(rest)));
    sources.push_back(joined(package_folder, rest));
  };
  for (const ModulePaths& config : configs) {
    const auto rest = config.out_dir ? path_within(*config.out_dir, stem) : std::nullopt;
    if (!rest || *rest == ".") continue;
    if (config.root_dir) sources.push_back(joined(*config.root_dir, *rest));
    add_usual(*rest);
  }
  const std::string path = path_within(package_folder, stem).value_or("");
  const std::size_t first = path.find('/');
  if (first == std::string::npos ||
      !is_one_of(path.substr(0, first), "build cjs dist es esm lib out"))
    return sources;
  add_usual(path.substr(first + 1));
  // As in dist/esm/.
  if (const std::size_t second = path.find('/', first + 1); second != std::string::npos) {
    sources.push_back(joined(package_folder, "src" + path.substr(second)));
  }
  return sources;
}

}  // namespace importgate::lint
