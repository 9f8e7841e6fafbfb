#include "lint/project/layout.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "lint/project/paths.h"

namespace importgate::lint {
namespace {

namespace fs = std::filesystem;

constexpr std::array kProjectFiles{"pyproject.toml", "setup.py", "setup.cfg", "importgate.toml",
                                   "package.json"};
constexpr auto kSourceFolders = std::to_array<std::string_view>({"src", "python", "lib"});
constexpr int kSubprojectDepth = 3;

bool has_project_file(const fs::path& folder) {
  return std::ranges::any_of(kProjectFiles,
                             [&](const char* name) { return has_member(folder, name); });
}

// Old packages keep a setup.py in each subpackage.
bool is_project(const fs::path& folder) {
  return has_project_file(folder) && !is_package(folder);
}

bool is_identifier(const std::string& name) {
  const auto is_digit = [](unsigned char byte) { return byte >= '0' && byte <= '9'; };
  return !name.empty() && !is_digit(name.front()) &&
         std::ranges::all_of(name, [&](unsigned char byte) {
           return is_digit(byte) || byte == '_' || byte >= 0x80 ||
                  ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
         });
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

Layouts::Folder& Layouts::folder_at(const fs::path& path) {
  Folder* below = nullptr;
  for (fs::path above = path;; above = above.parent_path()) {
    const auto [slot, is_new] = folders_.try_emplace(above.string());
    Folder& folder = slot->second;
    if (below != nullptr) below->parent = &folder;
    if (!is_new) break;
    folder.path = above;
    folder.is_package = is_package(above);
    folder.is_project = !folder.is_package && has_project_file(above);
    folder.is_repository = is_repository_root(above);
    folder.holds_installed = holds_installed_packages(above);
    folder.is_named = std::ranges::count(named_folders_, above) != 0;
    if (!above.has_relative_path()) break;
    below = &folder;
  }
  return folders_.at(path.string());
}

Layouts::Folder* Layouts::above_packages(Folder* folder) {
  while (folder->parent != nullptr && folder->is_package) folder = folder->parent;
  return folder;
}

Layouts::Folder* Layouts::top_of(Folder* folder) {
  Folder* project = nullptr;
  Folder* named = folder;
  for (Folder* above = folder; above->parent != nullptr; above = above->parent) {
    if (above->holds_installed || above->is_repository) return above;
    if (above->is_project) project = above;
    if (above->is_named) named = above;
  }
  return project == nullptr ? above_packages(named) : project;
}

// The nearest folder that no module's name can include.
Layouts::Folder* Layouts::base_of(Folder* folder, const Folder* top) {
  for (; folder != top && !folder->is_project; folder = folder->parent) {
    const std::string name = folder->path.filename().string();
    if (!folder->is_package && (name == "src" || !is_identifier(name))) break;
  }
  return above_packages(folder);
}

// Below src/ and site-packages, a folder with no __init__.py is a namespace package. Elsewhere,
// above a regular package, such a folder is more often a plain one, like backend/.
Layouts::Folder* Layouts::root_of(Folder* folder, Folder* base) {
  if (base->path.filename() == "src" || base->holds_installed) return base;
  Folder* root = base;
  for (Folder* above = folder; above != base; above = above->parent) {
    if (above->is_package) root = above->parent;
  }
  return root;
}

Layout Layouts::of(const fs::path& path) {
  Folder* const folder = &folder_at(path);
  const Folder* const top = top_of(folder);
  Folder* const base = base_of(folder, top);
  const Folder* const root = root_of(folder, base);
  const auto dotted = [](const Folder* inner, const Folder* outer) {
    std::string name =
        inner == outer ? "" : inner->path.lexically_relative(outer->path).generic_string();
    std::ranges::replace(name, '/', '.');
    return name;
  };
  Layout layout{.top = top->path,
                .package = dotted(folder, root),
                .root = root->path,
                .enclosing = dotted(root, base)};
  if (top->holds_installed) return layout;

  for (Folder* above = folder;; above = above->parent) {
    if (!above->is_package) layout.search_path.emplace_back(above->path);
    if (above == top || above->is_project) {
      if (!above->sources) above->sources = source_folders_of(above->path);
      std::ranges::copy(*above->sources, std::back_inserter(layout.search_path));
    }
    if (above == top) return layout;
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

}  // namespace importgate::lint
