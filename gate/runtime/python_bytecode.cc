#include "gate/runtime/python_bytecode.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <system_error>

#include "gate/base/file_stamp.h"
#include "gate/base/posix.h"
#include "gate/base/text.h"
#include "gate/digest.h"

namespace importgate {
namespace {

namespace fs = std::filesystem;

bool is_there(const std::string& path) {
  return access(path.c_str(), F_OK) == 0;
}

// A reader sees all of the file or none of it. The sandbox's user is not its owner.
void put_file(const fs::path& path, std::string_view bytes) {
  const std::string draft = path.parent_path() / ("draft-" + random_id());
  try {
    const Fd file = open_at(AT_FDCWD, draft, O_WRONLY | O_CREAT | O_EXCL, 0600);
    write_all(file.get(), bytes);
    checked(fchmod(file.get(), 0644), "chmod");
    fs::rename(draft, path);
  } catch (const std::system_error&) {
    unlink(draft.c_str());
  }
}

struct Module {
  std::string name;
  fs::path source;
};

// The innermost module with a source file that the name lies in, less any private part.
std::optional<Module> find_module(std::string path, std::string_view dotted_name) {
  std::optional<Module> found;
  std::string name;
  for (const std::string_view part : split_fields(dotted_name, '.')) {
    if (part.empty() || part.starts_with('_') || part.find('/') != std::string_view::npos) break;
    path.append("/").append(part);
    name.append(name.empty() ? "" : ".").append(part);
    if (is_there(path + "/__init__.py")) {
      found = {name, path + "/__init__.py"};
    } else if (is_there(path + ".py")) {
      return Module{name, path + ".py"};
    } else if (!is_there(path)) {
      break;
    }
  }
  return found;
}

}  // namespace

BytecodeFolder::BytecodeFolder(const std::string& home, std::string program,
                               std::vector<std::string> module_folders, std::string_view version)
    : program_(std::move(program)), module_folders_(std::move(module_folders)) {
  const auto numbers = split_fields(version, '.');
  suffix_ = fmt::format(".cpython-{}{}.pyc", numbers.at(0), numbers.at(1));
  path_ = home + "/" + sha256(fmt::format("{}\n{}", program_, fmt::join(module_folders_, "\n")));
}

std::vector<std::string> BytecodeFolder::modules_to_compile(
    const std::vector<std::string>& names) const {
  std::vector<std::string> modules;
  for (const std::string& name : names) {
    for (const std::string& folder : module_folders_) {
      const auto module = find_module(folder, name);
      if (!module || std::ranges::count(modules, module->name) > 0) continue;
      // Whatever compiled the module is taken to have compiled what it loads.
      const fs::path& source = module->source;
      if (is_there(source.parent_path() / "__pycache__" / source.stem().concat(suffix_))) continue;
      if (read_small_file(note_path(module->name)) == stamp_of(module_folders_)) continue;
      modules.push_back(module->name);
    }
  }
  return modules;
}

bool BytecodeFolder::make() const {
  if (is_there(marker()) && is_there(files())) return true;
  std::error_code error;
  const fs::path home = fs::path(path_).parent_path();
  for (const std::string& name :
       try_list_folder(AT_FDCWD, home).value_or(std::vector<std::string>())) {
    const auto program = read_small_file(home / name / "interpreter");
    if (program && !is_there(*program)) fs::remove_all(home / name, error);
  }
  fs::create_directories(files(), error);
  if (error || chmod(files().c_str(), 0755) != 0) return false;
  put_file(marker(), program_);
  return is_there(marker());
}

void BytecodeFolder::store(std::string_view name, std::string_view bytes) const {
  constexpr std::string_view kForbidden("/\0", 2);
  if (name.ends_with(".pyc") && name.find_first_of(kForbidden) == std::string_view::npos) {
    put_file(fs::path(files()) / name, bytes);
  }
}

void BytecodeFolder::note_compiled(const std::vector<std::string>& modules) const {
  for (const std::string& module : modules) put_file(note_path(module), stamp_of(module_folders_));
}

}  // namespace importgate
