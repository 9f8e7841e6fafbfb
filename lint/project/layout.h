// Where a folder sits in its project, and where that project keeps modules.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lint/project/folder_filter.h"

namespace importgate::lint {

struct Layout {
  // The repository, or else the outermost project, or site-packages.
  std::filesystem::path top;
  // The dotted name of the folder; empty if the folder is its own `root`.
  std::string package;
  // Where that name starts.
  std::filesystem::path root;
  // The folders above the package that may be namespace packages or plain folders, as a dotted
  // name. Empty if the project's files say where the name starts.
  std::string enclosing;
  // Where the folder's files may find modules. None among installed packages. Layouts owns the
  // paths, since copies would take memory by the cube of a tree's depth.
  std::vector<std::reference_wrapper<const std::filesystem::path>> search_path;
};

// Looks at each folder on disk once, however many lie below it.
class Layouts {
 public:
  // Outside any project, the outermost named folder that holds a file counts as its project.
  explicit Layouts(std::vector<std::filesystem::path> named_folders)
      : named_folders_(std::move(named_folders)) {}
  Layouts(const Layouts&) = delete;
  Layouts& operator=(const Layouts&) = delete;

  // Of a folder's absolute path.
  Layout of(const std::filesystem::path& path);

 private:
  struct Folder {
    std::filesystem::path path;
    Folder* parent = nullptr;
    bool is_package = false;
    bool is_project = false;
    bool is_repository = false;
    bool holds_installed = false;
    bool is_named = false;
    std::optional<std::vector<std::filesystem::path>> sources;
  };

  Folder& folder_at(const std::filesystem::path& path);
  static Folder* above_packages(Folder* folder);
  static Folder* top_of(Folder* folder);
  static Folder* base_of(Folder* folder, const Folder* top);
  static Folder* root_of(Folder* folder, Folder* base);

  std::vector<std::filesystem::path> named_folders_;
  std::map<std::string, Folder> folders_;
};

// The folders with a pyproject.toml or the like, at most three levels below the filter's own.
std::vector<std::filesystem::path> find_subprojects(const FolderFilter& top);

// `src` and its like, in a project's folder.
std::vector<std::filesystem::path> source_folders_of(const std::filesystem::path& project);

}  // namespace importgate::lint
