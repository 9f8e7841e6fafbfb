#include "lint/project/paths.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "lint/platform.h"

namespace importgate::lint {

namespace fs = std::filesystem;

namespace {

std::optional<std::string> rest_of(std::string_view path, std::string_view folder) {
  if (folder.empty() || !path.starts_with(folder)) return std::nullopt;
  path.remove_prefix(folder.size());
  if (path.empty()) return ".";
  if (folder.ends_with('/')) return std::string(path);
  return path.starts_with('/') ? std::optional(std::string(path.substr(1))) : std::nullopt;
}

}  // namespace

fs::path locate(const std::string& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  const fs::path real = is_folder(absolute)
                            ? fs::canonical(absolute, error)
                            : fs::canonical(absolute.parent_path(), error) / absolute.filename();
  return error ? absolute : real;
}

std::optional<std::string> path_within(const fs::path& folder, const fs::path& location) {
#ifdef _WIN32
  // Either separator may stand in either path.
  return rest_of(location.generic_string(), folder.generic_string());
#else
  // Parsing a path is slow.
  return rest_of(location.native(), folder.native());
#endif
}

bool is_present(const fs::path& path) {
  return platform::is_present(path.string());
}

// Joining two `path`s would take longer than the call.
bool has_member(const fs::path& folder, std::string_view name) {
  std::string path = folder.string();
  if (!path.empty() && !path.ends_with('/')) path += '/';
  return platform::is_present(path.append(name));
}

std::vector<std::string> member_names(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (platform::FolderEntry& entry : platform::list_folder(folder.string(), ignored))
    names.push_back(std::move(entry.name));
  return names;
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool is_package(const fs::path& folder) {
  return has_member(folder, "__init__.py") || has_member(folder, "__init__.pyi");
}

bool holds_installed_packages(const fs::path& folder) {
  const std::string name = folder.filename().string();
  return name == "site-packages" || name == "dist-packages" || name == "node_modules";
}

bool holds_foreign_code(const fs::path& folder) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {".git", ".hg", ".svn", ".bzr", ".jj", ".venv", ".tox", ".nox", ".ipynb_checkpoints"});
  const std::string name = folder.filename().string();
  if (holds_installed_packages(folder) || std::ranges::count(kNames, name) != 0) return true;
  const bool environment = has_member(folder, "pyvenv.cfg") || has_member(folder, "conda-meta");
  return environment && !has_member(folder, "__init__.py");
}

}  // namespace importgate::lint
