#include "lint/project/installed_modules.h"

#include <algorithm>

#include "lint/environment.h"
#include "lint/project/paths.h"
#include "lint/read_file.h"

namespace importgate::lint {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxRecordBytes = std::size_t{16} << 20;

fs::path prefix_of_python_on_path() {
  for (const fs::path& folder : program_folders()) {
    if (has_member(folder, "python3")) return locate(folder.string()).parent_path();
    if (has_member(folder, "python.exe"))
      return folder.filename() == "Scripts" ? folder.parent_path() : folder;
  }
  return {};
}

// An installer writes direct_url.json for what it did not take from an index (PEP 610).
bool came_from_a_folder(const fs::path& site, const std::string& name) {
  return std::ranges::any_of(member_names(site), [&](const std::string& member) {
    if (!member.ends_with(".dist-info")) return false;
    const std::string origin =
        read_file_or_nothing(site / member / "direct_url.json", kMaxRecordBytes);
    if (origin.find("\"file://") == std::string::npos) return false;
    const std::string record =
        '\n' + read_file_or_nothing(site / member / "RECORD", kMaxRecordBytes);
    return record.find('\n' + name + '/') != std::string::npos ||
           record.find('\n' + name + ".py,") != std::string::npos;
  });
}

}  // namespace

InstalledModules::InstalledModules(const fs::path& project) {
  const fs::path prefix = prefix_of_python_on_path();
  for (const fs::path& each : {fs::path(environment_variable("VIRTUAL_ENV")),
                               fs::path(environment_variable("CONDA_PREFIX")), project / ".venv",
                               project / "venv", prefix}) {
    add_prefix(each);
  }
  // Where pip installs for a distribution's Python.
  if (prefix == "/usr") add_prefix("/usr/local");
}

void InstalledModules::add_prefix(const fs::path& prefix) {
  if (prefix.empty()) return;
  // As on Windows.
  if (is_folder(prefix / "Lib/site-packages")) folders_.push_back(prefix / "Lib/site-packages");
  for (const std::string& version : member_names(prefix / "lib")) {
    if (!version.starts_with("python3")) continue;
    for (const char* name : {"site-packages", "dist-packages"}) {
      const fs::path folder = prefix / "lib" / version / name;
      if (is_folder(folder)) folders_.push_back(folder);
    }
  }
}

bool InstalledModules::has(const std::string& name, bool count_namespaces) const {
  return std::ranges::any_of(folders_, [&](const fs::path& site) {
    const bool found = is_present(count_namespaces ? site / name : site / name / "__init__.py") ||
                       is_present(site / (name + ".py"));
    return found && !came_from_a_folder(site, name);
  });
}

}  // namespace importgate::lint
