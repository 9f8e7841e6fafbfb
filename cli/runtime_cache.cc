#include "cli/runtime_cache.h"

#include "lint/project/cache_folder.h"

namespace importgate::cli {

RuntimeCache user_runtime_cache() {
  auto location = lint::cache_location();
  if (!location) return {};
  const auto bytecode = std::filesystem::path(*location).replace_filename("bytecode");
  location->replace_filename("interpreters");
  return {.load = [=](const std::string& name) { return lint::CacheFolder(*location).load(name); },
          .store =
              [=](const std::string& name, std::string_view bytes) {
                lint::CacheFolder folder(*location);
                folder.store(name, bytes);
                folder.prune();
              },
          .bytecode_home = lint::CacheFolder(bytecode).is_usable() ? bytecode.string() : ""};
}

}  // namespace importgate::cli
