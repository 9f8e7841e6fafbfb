#include "cli/project/source_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <set>
#include <stdexcept>

#include "analyzer/check.h"

namespace importgate::cli {
namespace {

namespace fs = std::filesystem;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::string extension_of(const fs::path& path) {
  std::string extension = path.extension();
  for (char& letter : extension) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return extension;
}

// Version control's records, and installed packages.
bool holds_foreign_code(const fs::path& folder) {
  const std::string name = folder.filename();
  if (is_one_of(name, {".git", ".hg", ".svn", ".bzr", ".jj", ".venv", ".tox", ".nox",
                       "node_modules", "site-packages"})) {
    return true;
  }
  std::error_code ignored;
  const bool environment = name == "venv" || fs::exists(folder / "pyvenv.cfg", ignored) ||
                           fs::exists(folder / "conda-meta", ignored);
  return environment && !fs::exists(folder / "__init__.py", ignored);
}

void reject_other_languages(const std::string& path) {
  const std::string extension = extension_of(path);
  const bool notebook = extension == ".ipynb";
  if (notebook || is_one_of(extension, {".jsx", ".ts", ".tsx", ".mts", ".cts"})) {
    throw std::runtime_error(
        fmt::format("cannot check {}: {} are not supported, only Python and JavaScript", path,
                    notebook ? "notebooks" : "TypeScript and JSX"));
  }
}

struct Pending {
  SourceFile source;
  bool is_folder;
};

std::vector<Pending> list_folder(const SourceFile& folder, const ProjectPolicy& policy,
                                 std::error_code& error) {
  std::vector<Pending> children;
  for (fs::directory_iterator item(folder.path, error); !error && item != fs::directory_iterator();
       item.increment(error)) {
    const fs::path name = item->path().filename();
    // A link to a folder is not followed, so the walk can neither loop nor leave the tree.
    const bool is_folder = fs::is_directory(item->symlink_status(error));
    if (error) break;
    const std::optional<Language> language = language_of(name.native());
    const bool wanted = is_folder ? !holds_foreign_code(item->path()) : language.has_value();
    if (!wanted || policy.excludes(folder.location / name)) continue;
    children.push_back({{.path = folder.path == "." ? name : item->path(),
                         .location = folder.location / name,
                         .language = language.value_or(Language::python)},
                        is_folder});
  }
  return children;
}

void walk(SourceFile root, const ProjectPolicy& policy, std::vector<SourceFile>& files) {
  std::vector<Pending> pending{{std::move(root), true}};
  while (!pending.empty()) {
    Pending next = std::move(pending.back());
    pending.pop_back();
    if (next.is_folder) {
      std::error_code error;
      std::vector<Pending> children = list_folder(next.source, policy, error);
      std::sort(children.begin(), children.end(), [](const Pending& left, const Pending& right) {
        return left.source.path < right.source.path;
      });
      pending.insert(pending.end(), children.rbegin(), children.rend());
      if (!error) continue;
      next.source.error = fmt::format("cannot list {}: {}", next.source.path, error.message());
    }
    files.push_back(std::move(next.source));
  }
}

void add_named_path(const std::string& path, std::optional<Language> language,
                    const ProjectPolicy& policy, std::vector<SourceFile>& files) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (status.type() == fs::file_type::not_found) {
    throw std::runtime_error(
        fmt::format("cannot check {}: {}", path.empty() ? "an empty path" : path, error.message()));
  }
  if (fs::is_directory(status)) return walk({path, fs::canonical(path)}, policy, files);
  if (!language) reject_other_languages(path);
  const fs::path absolute = fs::absolute(path);
  const fs::path folder = fs::canonical(absolute.parent_path(), error);
  files.push_back({.path = path,
                   .location = error ? absolute : folder / absolute.filename(),
                   .language = choose_language(language, path)});
}

}  // namespace

std::vector<SourceFile> find_source_files(const std::vector<std::string>& paths,
                                          std::optional<Language> language,
                                          const ProjectPolicy& policy) {
  std::vector<SourceFile> found;
  for (const std::string& path : paths) {
    if (path == "-") {
      found.push_back({.path = path, .language = choose_language(language, path)});
    } else {
      add_named_path(path, language, policy, found);
    }
  }
  std::vector<SourceFile> files;
  std::set<std::string> seen;
  for (SourceFile& file : found) {
    if (seen.insert(file.location).second) files.push_back(std::move(file));
  }
  return files;
}

}  // namespace importgate::cli
