#include "lint/node/module_files.h"

#include <algorithm>
#include <filesystem>

#include "analyzer/javascript/specifiers.h"
#include "analyzer/languages/front_ends.h"
#include "analyzer/words.h"
#include "lint/platform.h"

namespace importgate::lint {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNodeEndings = ".js .json .node";
constexpr std::string_view kTypescriptEndings = ".ts .tsx";
constexpr std::string_view kOtherEndings =
    ".jsx .mjs .cjs .mts .cts .d.ts .vue .svelte .web.tsx .web.ts .web.js .native.tsx .native.ts "
    ".native.js .ios.tsx .ios.ts .ios.js .android.tsx .android.ts .android.js";

}  // namespace

bool is_data_file(std::string_view path, bool is_required) {
  const std::string extension = extension_of(path);
  // A file named just ".json" has no extension.
  if (path.substr(0, path.size() - extension.size()).ends_with('/')) return false;
  return is_one_of(extension,
                   ".json .css .scss .sass .less .styl .svg .png .jpg .jpeg .gif .webp .avif .ico "
                   ".bmp .woff .woff2 .ttf .otf .eot .mp3 .mp4 .m4a .mov .webm .wav .ogg .pdf") ||
         (!is_required &&
          is_one_of(
              extension,
              ".csv .frag .glb .glsl .gltf .gql .graphql .html .json5 .jsonc .lottie .md .pcss "
              ".po .sql .toml .tsv .txt .vert .webmanifest .wgsl .xml .yaml .yml"));
}

std::vector<std::string> entries_of(const Manifest& package, std::string_view subpath) {
  const Value* exports = package.find({"exports"});
  const auto match = match_subpath(exports, "." + std::string(subpath));
  std::vector<std::string> targets = match ? match->targets : std::vector<std::string>();
  if (subpath.empty()) {
    const bool has_subpaths = exports != nullptr && !exports->items.empty() &&
                              exports->items.front().key.starts_with('.');
    if (!has_subpaths) targets = strings_in(exports);
    for (const std::string_view key : {"source", "main", "module", "types"}) {
      if (!package.text({key}).empty()) targets.emplace_back(package.text({key}));
    }
  }
  targets.push_back("." + std::string(subpath));
  targets.push_back("src" + std::string(subpath));
  for (std::string& target : targets) target = joined(package.folder(), target);
  return targets;
}

const ModuleFiles::Listing& ModuleFiles::listing_of(std::string_view folder) {
  if (const auto known = listings_.find(folder); known != listings_.end()) return known->second;
  Listing listing;
  std::error_code error;
  for (platform::FolderEntry& entry : platform::list_folder(std::string(folder), error)) {
    if (!entry.is_folder) listing.files.emplace(std::move(entry.name), entry.is_link);
  }
  if (!error) listing.real = fs::canonical(folder, error).generic_string();
  if (error) listing.real = folder;
  return listings_.emplace(folder, std::move(listing)).first->second;
}

std::optional<std::string> ModuleFiles::file_at(const std::string& path) {
  const Listing& listing = listing_of(folder_above(path));
  const std::string name = path.substr(path.rfind('/') + 1);
  const auto found = listing.files.find(name);
  if (found == listing.files.end()) return std::nullopt;
  if (!found->second) return listing.real + "/" + name;
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return error || fs::is_directory(real, error) ? std::nullopt
                                                : std::optional(real.generic_string());
}

std::optional<std::string> ModuleFiles::with_extension(const std::string& path,
                                                       bool from_typescript) {
  for (const std::string_view endings :
       {from_typescript ? kTypescriptEndings : kNodeEndings,
        from_typescript ? kNodeEndings : kTypescriptEndings, kOtherEndings}) {
    for (const std::string_view ending : split(endings)) {
      if (auto file = file_at(path + std::string(ending))) return file;
    }
  }
  return std::nullopt;
}

std::optional<std::string> ModuleFiles::find(const std::string& path, bool from_typescript) {
  std::vector<std::string> spellings{path};
  if (const std::string twin = javascript::typescript_twin_of(path); !twin.empty()) {
    const std::size_t dot = twin.rfind('.');
    spellings.insert(from_typescript ? spellings.begin() : spellings.end(), {twin, twin + "x"});
    spellings.push_back(twin.substr(0, dot) + ".d" + twin.substr(dot));
  }
  if (path.ends_with(".jsx")) spellings.push_back(path.substr(0, path.size() - 3) + "tsx");
  for (const std::string& spelling : spellings) {
    if (auto file = file_at(spelling)) return file;
  }
  if (auto file = with_extension(path, from_typescript)) return file;
  if (file_at(path + "/package.json")) {
    const Manifest* package = manifests_.at(path + "/package.json");
    if (package == nullptr) return std::nullopt;
    if (!package->text({"main"}).empty()) {
      const std::string main = joined(path, package->text({"main"}));
      for (auto file : {file_at(main), with_extension(main, from_typescript),
                        with_extension(main + "/index", from_typescript)}) {
        if (file) return file;
      }
    }
  }
  return with_extension(path + "/index", from_typescript);
}

}  // namespace importgate::lint
