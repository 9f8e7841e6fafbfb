// Which modules are the project's own. The answers do not depend on which of its files are named.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "analyzer/modules/resolver.h"
#include "lint/project/installed_modules.h"
#include "lint/project/layout.h"
#include "lint/project/package_name.h"
#include "lint/project/source_files.h"

namespace importgate::lint {

// All that a scan of Python asks about other files. The cache asks again, to see whether a report
// still holds.
struct Question {
  enum class Kind {
    // A top-level Python name: is it a module or regular package of the project?
    module,
    // A top-level Python name: is it a folder of the project with no __init__.py?
    namespace_root,
    // A dotted name below such a folder: does it lead to the project's code?
    namespace_member,
  };
  Kind kind = Kind::module;
  std::string subject;
  auto operator<=>(const Question&) const = default;
};

// Safe to share between threads.
class LocalModules {
 public:
  LocalModules(const std::vector<std::string>& named_paths, const std::vector<SourceFile>& scanned,
               FilterSettings& settings);

  // These Python files are then no top-level modules. Precedes every question.
  void disown(const std::vector<SourceFile>& files);

  PackageName package_of(const SourceFile& file);
  bool answer(const SourceFile& file, const Question& question);
  bool still_answers(const SourceFile& file, const std::map<Question, bool>& answers);
  // The Python file that importing a dotted name from `file` reads last, even if a check leaves it
  // out; or else empty.
  std::filesystem::path source_of(const SourceFile& file, const std::string& name);
  // Whether a check of the file's whole project scans the JavaScript at this real path.
  bool is_own_script(const SourceFile& file, const std::string& path);
  // The repository or project that holds the file.
  std::filesystem::path top_of(const SourceFile& file);

 private:
  using Form = ModuleForm;
  class DiskTree;
  struct Members {
    std::set<std::string, std::less<>> names;
    std::set<std::string, std::less<>> compiled_modules;
  };
  struct Root {
    std::filesystem::path folder;
    // In another project's own folder, a loose file is a script of that project's.
    bool packages_only = false;
  };
  struct Place {
    Layout layout;
    std::optional<PackageName> name;
    std::map<Question, bool> answers;
    // Where each top-level name is.
    std::map<std::string, std::vector<std::filesystem::path>> folders;
  };

  Place& place_of(const SourceFile& file);
  const FolderFilter& filter_of(const std::filesystem::path& folder);
  const Members& members_of(const std::filesystem::path& folder);
  Form form_in(const Root& root, const std::string& name);
  bool leads_to_code(const std::filesystem::path& folder, const std::string& name);
  const std::vector<Root>& subprojects_of(const std::filesystem::path& top);
  // The folders in which a top-level name has this form.
  std::vector<std::filesystem::path> find(const Layout& layout, const std::string& name, Form form);
  bool is_installed(const Layout& layout, const std::string& name, Form form);
  bool answer_at(Place& place, std::string_view file_name, const Question& question);
  bool work_out(const Layout& layout, const Question& question);

  std::mutex mutex_;
  FilterSettings& settings_;
  Layouts layouts_;
  // Whether each is scanned, for the files of languages that import by path.
  std::map<std::string, bool> scripts_;
  std::set<std::string> non_modules_;
  // By folder and dotted name.
  std::map<std::pair<std::string, std::string>, std::filesystem::path> sources_;
  // Each by folder.
  std::map<std::string, Place, std::less<>> places_;
  std::map<std::string, FolderFilter> filters_;
  std::map<std::string, Members> members_;
  std::map<std::string, std::vector<Root>> subprojects_;
  std::map<std::string, InstalledModules> installed_;
};

}  // namespace importgate::lint
