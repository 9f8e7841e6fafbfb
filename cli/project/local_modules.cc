#include "cli/project/local_modules.h"

namespace importgate::cli {
namespace {

namespace fs = std::filesystem;

bool is_package(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / "__init__.py", ignored) ||
         fs::exists(folder / "__init__.pyi", ignored);
}

bool is_importable(const fs::path& file) {
  const fs::path extension = file.extension();
  // What is cached there is used only in place of its source.
  if (extension == ".pyc") return file.parent_path().filename() != "__pycache__";
  return extension == ".py" || extension == ".so" || extension == ".pyd";
}

}  // namespace

LocalModules::LocalModules(const std::vector<SourceFile>& scanned) {
  for (const SourceFile& file : scanned) {
    (file.language == Language::python ? scanned_ : scanned_javascript_).insert(file.location);
  }
}

CheckContext LocalModules::context_for(const SourceFile& file) {
  return file.language == Language::python ? python_context(file.location)
                                           : javascript_context(file.location);
}

// Node follows symbolic links, both to the importing file and to the imported one.
CheckContext LocalModules::javascript_context(const fs::path& location) const {
  std::error_code error;
  const fs::path real = fs::canonical(location, error);
  return {.package = (error ? location : real).parent_path().relative_path(),
          .is_local =
              [this](std::string_view path) {
                std::error_code ignored;
                return scanned_javascript_.contains(fs::canonical("/" / fs::path(path), ignored));
              },
          .exists =
              [](std::string_view path) {
                std::error_code ignored;
                const fs::file_status status = fs::status("/" / fs::path(path), ignored);
                return fs::exists(status) && fs::is_directory(status) == path.ends_with('/');
              }};
}

CheckContext LocalModules::python_context(const fs::path& location) {
  CheckContext context;
  fs::path root = location.parent_path();
  for (; root != root.root_path() && is_package(root); root = root.parent_path()) {
    if (!context.package.empty()) context.package.insert(0, ".");
    context.package.insert(0, root.filename());
  }
  context.is_local = [this, root](std::string_view name) {
    return !is_standard_module(Language::python, name) && modules_in(root).contains(name);
  };
  return context;
}

const LocalModules::Names& LocalModules::modules_in(const fs::path& root) {
  const auto [slot, is_new] = modules_by_root_.try_emplace(root);
  Names& modules = slot->second;
  if (!is_new) return modules;

  // One name may have several forms, such as a.py and a.so: each must be scanned.
  Names unscanned;
  std::error_code error;
  for (fs::directory_iterator item(root, error); !error && item != fs::directory_iterator();
       item.increment(error)) {
    const fs::path& path = item->path();
    const std::string name = path.filename();
    std::error_code ignored;
    if (item->is_directory(ignored)) {
      // An installed package outranks a folder with no __init__.py, so that vouches for nothing.
      (is_scanned_package(path) ? modules : unscanned).insert(name);
    } else if (is_importable(path)) {
      const bool source = path.extension() == ".py";
      (source && scanned_.contains(path) ? modules : unscanned)
          .insert(source ? path.stem().string() : name.substr(0, name.find('.')));
    }
  }
  if (error) modules.clear();
  for (const std::string& name : unscanned) modules.erase(name);
  return modules;
}

bool LocalModules::is_scanned_package(const fs::path& folder) const {
  if (!scanned_.contains(folder / "__init__.py")) return false;
  std::error_code error;
  for (fs::recursive_directory_iterator item(folder, error);
       !error && item != fs::recursive_directory_iterator(); item.increment(error)) {
    std::error_code ignored;
    if (item->is_directory(ignored)
            ? item->is_symlink(ignored)
            : is_importable(item->path()) && !scanned_.contains(item->path())) {
      return false;
    }
  }
  return !error;
}

}  // namespace importgate::cli
