#include "cli/project/layout.h"

#include <algorithm>
#include <array>

#include "cli/project/paths.h"

namespace importgate::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::array kProjectFiles{"pyproject.toml", "setup.py", "setup.cfg", "importgate.toml",
                                   "package.json"};
constexpr auto kSourceFolders = std::to_array<std::string_view>({"src", "python", "lib"});
constexpr int kSubprojectDepth = 3;

// Old packages keep a setup.py in each subpackage.
bool is_project(const fs::path& folder) {
  return std::ranges::any_of(kProjectFiles,
                             [&](const char* name) { return is_present(folder / name); }) &&
         !is_package(folder);
}

bool is_identifier(const std::string& name) {
  const auto is_digit = [](unsigned char byte) { return byte >= '0' && byte <= '9'; };
  return !name.empty() && !is_digit(name.front()) &&
         std::ranges::all_of(name, [&](unsigned char byte) {
           return is_digit(byte) || byte == '_' || byte >= 0x80 ||
                  ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
         });
}

fs::path above_packages(fs::path folder) {
  while (folder != folder.root_path() && is_package(folder)) folder = folder.parent_path();
  return folder;
}

fs::path top_of(const fs::path& folder, const std::vector<fs::path>& named_folders) {
  fs::path project;
  fs::path named = folder;
  for (fs::path above = folder; above != above.root_path(); above = above.parent_path()) {
    if (holds_installed_packages(above) || is_repository_root(above)) return above;
    if (is_project(above)) project = above;
    if (std::ranges::count(named_folders, above) != 0) named = above;
  }
  return project.empty() ? above_packages(named) : project;
}

// The nearest folder that no module's name can include.
fs::path base_of(fs::path folder, const fs::path& top) {
  while (folder != top && !is_project(folder) &&
         (is_package(folder) || (folder.filename() != "src" && is_identifier(folder.filename())))) {
    folder = folder.parent_path();
  }
  return above_packages(folder);
}

// Below src/ and site-packages, a folder with no __init__.py is a namespace package. Elsewhere,
// above a regular package, it is more often one like backend/.
fs::path root_of(const fs::path& folder, const fs::path& base) {
  if (base.filename() == "src" || holds_installed_packages(base)) return base;
  fs::path root = base;
  for (fs::path above = folder; above != base; above = above.parent_path()) {
    if (is_package(above)) root = above.parent_path();
  }
  return root;
}

}  // namespace

std::vector<fs::path> source_folders_of(const fs::path& project) {
  std::vector<fs::path> folders;
  for (const std::string_view name : kSourceFolders) {
    const fs::path folder = project / name;
    if (is_folder(folder) && !is_package(folder)) folders.push_back(folder);
  }
  return folders;
}

Layout layout_of(const fs::path& folder, const std::vector<fs::path>& named_folders) {
  Layout layout{.top = top_of(folder, named_folders)};
  const fs::path base = base_of(folder, layout.top);
  layout.root = root_of(folder, base);
  layout.root_is_certain = layout.root == base;
  if (layout.root != folder) layout.package = folder.lexically_relative(layout.root);
  std::ranges::replace(layout.package, '/', '.');
  if (holds_installed_packages(layout.top)) return layout;

  for (fs::path above = folder;; above = above.parent_path()) {
    if (!is_package(above)) layout.search_path.push_back(above);
    if (above == layout.top || is_project(above)) {
      const std::vector<fs::path> sources = source_folders_of(above);
      layout.search_path.insert(layout.search_path.end(), sources.begin(), sources.end());
    }
    if (above == layout.top) return layout;
  }
}

std::vector<fs::path> find_subprojects(const FolderFilter& top) {
  // What lies side by side in a mere working folder, such as a home, is unrelated.
  if (!is_repository_root(top.folder()) && !is_project(top.folder())) return {};
  std::vector<fs::path> projects;
  std::vector<std::pair<FolderFilter, int>> pending{{top, 1}};
  while (!pending.empty()) {
    const auto [filter, depth] = std::move(pending.back());
    pending.pop_back();
    std::error_code error;
    for (fs::directory_iterator item(filter.folder(), error);
         !error && item != fs::directory_iterator(); item.increment(error)) {
      const fs::path name = item->path().filename();
      std::error_code ignored;
      if (item->is_symlink(ignored) || !item->is_directory(ignored) || is_package(item->path()) ||
          filter.omission_of(name, true) != Omission::none) {
        continue;
      }
      if (is_project(item->path())) projects.push_back(item->path());
      if (depth < kSubprojectDepth) pending.emplace_back(filter.enter(name), depth + 1);
    }
  }
  return projects;
}

}  // namespace importgate::cli
