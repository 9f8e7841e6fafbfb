#include "lint/project/policy_search.h"

#include <array>
#include <set>
#include <utility>

#include "analyzer/policy/load.h"
#include "lint/formats/reported_path.h"
#include "lint/policy_loader.h"
#include "lint/project/git_repository.h"
#include "lint/project/paths.h"
#include "lint/read_file.h"

namespace importgate::lint {
namespace {

namespace fs = std::filesystem;

// A broken link counts: reading it then fails, rather than a looser policy applying unnoticed.
bool holds_policy(const fs::path& file) {
  return is_present(file) &&
         (file.filename() == "importgate.toml" ||
          pyproject_has_policy(read_file(file.string(), kMaxPolicyBytes), file.string()));
}

// A policy above a folder of installed packages does not belong to those packages.
bool ends_search(const fs::path& folder) {
  return folder == folder.root_path() || holds_installed_packages(folder);
}

std::set<fs::path> folders_up_to(const fs::path& top, const std::set<fs::path>& starts) {
  std::set<fs::path> folders;
  for (const fs::path& start : starts) {
    fs::path folder = locate(start.string());
    while (folders.insert(folder).second && folder != top && !ends_search(folder))
      folder = folder.parent_path();
  }
  return folders;
}

// The policy's own file, and those that it extends.
std::set<fs::path> files_of(const std::string& policy) {
  std::set<fs::path> files;
  load_policy(policy, [&](const std::string& path) {
    files.insert(locate(path));
    return read_policy_file(path);
  });
  return files;
}

// As other tools name their settings, and as Windows saves a text file.
constexpr std::array kMistakenNames{".importgate.toml",    "Importgate.toml", "ImportGate.toml",
                                    "importgate.toml.txt", "importgate.json", ".importgate.json"};

// A JSON report that was saved under such a name is no policy, nor is the empty file that a
// shell has made for the report.
bool reads_as_policy(const fs::path& file) try {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored) || fs::is_empty(file)) return false;
  if (file.extension() == ".json") load_policy(file.string(), read_policy_file);
  return true;
} catch (const std::runtime_error&) {
  return false;
}

void note_misnamed_policies(const std::set<fs::path>& folders, Report& report) {
  for (const fs::path& folder : folders) {
    for (const char* name : kMistakenNames) {
      if (!reads_as_policy(folder / name)) continue;
      report.notices.push_back(
          {.path = (folder / name).lexically_relative(fs::current_path()).generic_string(),
           .rule = Rule::unused_policy,
           .message = "this policy was not applied, as only importgate.toml and pyproject.toml are "
                      "looked for; name it with --policy"});
    }
  }
}

}  // namespace

std::optional<std::string> policy_file_in(const fs::path& folder, const fs::path& working) {
  for (const char* name : {"importgate.toml", "pyproject.toml"}) {
    const fs::path file = (folder / name).lexically_relative(working);
    if (holds_policy(file)) return file.generic_string();
  }
  return std::nullopt;
}

std::optional<std::string> find_policy_file(fs::path folder, const fs::path& working) {
  for (;; folder = folder.parent_path()) {
    if (auto file = policy_file_in(folder, working)) return file;
    if (ends_search(folder)) return std::nullopt;
  }
}

std::optional<std::string> find_root_policy(const fs::path& folder, const fs::path& working) {
  std::optional<std::string> root = find_policy_file(folder, working);
  if (!root) return root;
  for (fs::path above = (working / *root).lexically_normal().parent_path();
       !ends_search(above) && !is_repository_root(above);) {
    above = above.parent_path();
    try {
      const auto file = policy_file_in(above, working);
      if (file && load_settings(*file, read_policy_file).nested) root = file;
    } catch (const std::runtime_error&) {
      // Only a policy that may have locks for this folder can stop the check by being broken.
      for (const char* name : {"importgate.toml", "pyproject.toml"}) {
        const std::string text = read_file_or_nothing(above / name, kMaxPolicyBytes);
        if (text.find("nested") != std::string::npos) throw;
      }
    }
  }
  return root;
}

void note_unused_policies(Report& report) {
  const fs::path working = fs::current_path();
  const fs::path top =
      is_built_in_policy(report.policy_name) ? "" : locate(report.policy_name).parent_path();
  std::set<fs::path> parents;
  std::optional<std::string_view> last_folder;
  for (const FileReport& file : report.files) {
    if (is_standard_input(file.path)) continue;
    // Paths are slow to parse, and a folder's files come together.
    const std::string_view folder(file.path.data(), file.path.find_last_of("/\\") + 1);
    if (std::exchange(last_folder, folder) == folder) continue;
    parents.insert((working / file.path).parent_path());
  }
  const std::set<fs::path> folders = folders_up_to(top, parents);
  if (top.empty()) {
    std::set<fs::path> searched = folders_up_to(top, {working});
    searched.insert(folders.begin(), folders.end());
    note_misnamed_policies(searched, report);
  }
  std::optional<std::set<fs::path>> used;
  for (const fs::path& folder : folders) {
    for (const char* name : {"importgate.toml", "pyproject.toml"}) {
      const fs::path file = folder / name;
      const std::string path = file.lexically_relative(working).generic_string();
      try {
        if (path == report.policy_name || !holds_policy(file)) continue;
      } catch (const std::runtime_error&) {
        // A fault in a file that this check does not use must not stop it.
        continue;
      }
      if (!used) used = files_of(report.policy_name);
      if (used->contains(file)) continue;
      report.notices.push_back(
          {.path = path,
           .rule = Rule::unused_policy,
           .message = "this policy was not applied, as one check has one policy, here `" +
                      report.policy_name +
                      "`; set `nested = true` in that one, or check this folder with --policy"});
    }
  }
}

}  // namespace importgate::lint
