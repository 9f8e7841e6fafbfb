// Where a folder sits in its project, and where that project keeps modules.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/project/folder_filter.h"

namespace importgate::cli {

struct Layout {
  // The repository, or else the outermost project, or site-packages.
  std::filesystem::path top;
  // The dotted name of the folder; empty if the folder is its own `root`.
  std::string package;
  // Where that name starts.
  std::filesystem::path root;
  // Whether the project's files say so, rather than only where __init__.py files end.
  bool root_is_certain = false;
  // Where the folder's files may find modules. None among installed packages.
  std::vector<std::filesystem::path> search_path;
};

// Outside any project, the outermost of `named_folders` that holds the folder stands in for one.
Layout layout_of(const std::filesystem::path& folder,
                 const std::vector<std::filesystem::path>& named_folders);

// The folders with a pyproject.toml or the like, at most three levels below the filter's own.
std::vector<std::filesystem::path> find_subprojects(const FolderFilter& top);

// `src` and its like, in a project's folder.
std::vector<std::filesystem::path> source_folders_of(const std::filesystem::path& project);

}  // namespace importgate::cli
