#include "lint/project/local_modules.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "analyzer/check.h"
#include "analyzer/languages/ecosystem.h"
#include "analyzer/policy/packages.h"
#include "lint/project/paths.h"
#include "lint/read_file.h"

namespace importgate::lint {
namespace {

namespace fs = std::filesystem;
using Kind = Question::Kind;

std::string first_part(const std::string& name) {
  return name.substr(0, name.find('.'));
}

bool imports_by_path(Language language) {
  return ecosystem_of(language).local_imports == LocalImports::by_path;
}

bool holds_python(const fs::path& folder) {
  std::error_code error;
  for (fs::recursive_directory_iterator item(folder, error);
       !error && item != fs::recursive_directory_iterator(); item.increment(error)) {
    if (item->path().extension() == ".py") return true;
  }
  return false;
}

bool names_itself(const fs::path& project, const std::string& module) {
  constexpr std::size_t kMaxBytes = std::size_t{1} << 20;
  std::string name = RE2::QuoteMeta(module);
  RE2::GlobalReplace(&name, "_", "[-_.]");
  const RE2 declaration(R"((?im)^name\s*=\s*["']?)" + name + R"(["']?\s*(#.*)?$)", RE2::Quiet);
  return std::ranges::any_of(std::array{"pyproject.toml", "setup.cfg"}, [&](const char* file) {
    return RE2::PartialMatch(read_file_or_nothing(project / file, kMaxBytes), declaration);
  });
}

// Another project's `requests` is a stub or a copy, unless that project is `requests`.
bool is_stub_or_copy(const fs::path& folder, const std::string& module) {
  return std::ranges::count(well_known_modules(), module) != 0 && !names_itself(folder, module) &&
         !names_itself(folder.parent_path(), module);
}

std::vector<fs::path> named_folders(const std::vector<std::string>& named_paths) {
  std::vector<fs::path> folders{fs::current_path()};
  for (const std::string& path : named_paths) {
    if (is_folder(path)) folders.push_back(locate(path));
  }
  return folders;
}

}  // namespace

LocalModules::LocalModules(const std::vector<std::string>& named_paths,
                           const std::vector<SourceFile>& scanned, FilterSettings& settings)
    : settings_(settings), layouts_(named_folders(named_paths)) {
  for (const SourceFile& file : scanned) {
    if (imports_by_path(file.language)) scripts_[file.location.generic_string()] = true;
  }
}

void LocalModules::disown(const std::vector<SourceFile>& files) {
  for (const SourceFile& file : files) non_modules_.insert(file.location.string());
}

LocalModules::Place& LocalModules::place_of(const SourceFile& file) {
  const std::string location = file.location.string();
  const std::size_t end = location.rfind(static_cast<char>(fs::path::preferred_separator));
  const std::string_view folder =
      std::string_view(location).substr(0, std::max<std::size_t>(end, 1));
  if (const auto known = places_.find(folder); known != places_.end()) return known->second;
  return places_.emplace(folder, Place{layouts_.of(folder)}).first->second;
}

const FolderFilter& LocalModules::filter_of(const fs::path& folder) {
  return filters_.try_emplace(folder.string(), settings_, folder).first->second;
}

const LocalModules::Members& LocalModules::members_of(const fs::path& folder) {
  const auto [slot, is_new] = members_.try_emplace(folder.string());
  if (!is_new) return slot->second;
  for (std::string& name : member_names(folder)) {
    if (name.ends_with(".so") || name.ends_with(".pyd") || name.ends_with(".pyc")) {
      slot->second.compiled_modules.insert(first_part(name));
    }
    slot->second.names.insert(std::move(name));
  }
  return slot->second;
}

// A file counts as scanned if a check of the whole project would scan it.
class LocalModules::DiskTree : public FileTree {
 public:
  DiskTree(LocalModules& modules, const Root& root)
      : modules_(modules), root_(root), members_(modules.members_of(root.folder)) {}

  Presence file(std::string_view path) const override {
    const std::string_view member = path.substr(0, path.find('/'));
    if (!members_.names.contains(member)) return Presence::absent;
    const fs::path location = root_.folder / path;
    if (member == path) {
      const bool is_module =
          !root_.packages_only && !modules_.non_modules_.contains(location.string());
      return scanned_if(is_module && is_reached(path, false));
    }
    if (!is_present(location)) return Presence::absent;
    return scanned_if(is_real_folder(member) && is_reached(path, false));
  }

  Presence folder(std::string_view path) const override {
    if (!members_.names.contains(path.substr(0, path.find('/')))) return Presence::absent;
    return scanned_if(is_real_folder(path) && is_reached(path, true));
  }

  bool has_compiled_module(std::string_view name) const override {
    return members_.compiled_modules.contains(name);
  }

 private:
  static Presence scanned_if(bool is_scanned) {
    return is_scanned ? Presence::scanned : Presence::unscanned;
  }
  bool is_reached(std::string_view path, bool as_folder) const {
    return modules_.filter_of(root_.folder).reaches(path, as_folder);
  }
  // A check follows no link to a folder.
  bool is_real_folder(std::string_view path) const {
    std::error_code ignored;
    return fs::is_directory(fs::symlink_status(root_.folder / path, ignored));
  }

  LocalModules& modules_;
  const Root& root_;
  const Members& members_;
};

LocalModules::Form LocalModules::form_in(const Root& root, const std::string& name) {
  return form_of(DiskTree(*this, root), name);
}

// A name without a dot never does: any folder could have that name.
bool LocalModules::leads_to_code(const fs::path& folder, const std::string& name) {
  if (name.find('.') == std::string::npos) return false;
  std::string path = name;
  std::ranges::replace(path, '.', '/');
  return !files_of(DiskTree(*this, {folder}), name).empty() || holds_python(folder / path);
}

const std::vector<LocalModules::Root>& LocalModules::subprojects_of(const fs::path& top) {
  const auto [slot, is_new] = subprojects_.try_emplace(top.string());
  if (!is_new) return slot->second;
  for (const fs::path& project : find_subprojects(filter_of(top))) {
    slot->second.push_back({project, true});
    for (const fs::path& folder : source_folders_of(project)) slot->second.push_back({folder});
  }
  return slot->second;
}

bool LocalModules::is_installed(const Layout& layout, const std::string& name, Form form) {
  return installed_.try_emplace(layout.top.string(), layout.top)
             .first->second.has(name, form == Form::source) &&
         std::ranges::none_of(layout.search_path,
                              [&](const fs::path& folder) { return names_itself(folder, name); });
}

std::vector<fs::path> LocalModules::find(const Layout& layout, const std::string& name, Form form) {
  // A package may import itself, wherever else it is installed.
  const bool among_installed = holds_installed_packages(layout.top);
  if (name == first_part(layout.package) && layout.enclosing.empty()) {
    const bool regular = is_package(layout.root / name);
    if (regular || among_installed)
      return regular == (form == Form::source) ? std::vector{layout.root} : std::vector<fs::path>{};
  }
  if (among_installed) return {};

  std::vector<fs::path> folders;
  for (const fs::path& folder : layout.search_path) {
    const Form found = form_in({folder}, name);
    if (found == Form::compiled) return {};
    if (found == form) folders.push_back(folder);
  }
  if (folders.empty() || form == Form::folder) {
    for (const Root& root : subprojects_of(layout.top)) {
      if (form_in(root, name) == form &&
          (form == Form::folder || !is_stub_or_copy(root.folder, name)))
        folders.push_back(root.folder);
    }
  }
  if (!folders.empty() && is_installed(layout, name, form)) folders.clear();
  return folders;
}

bool LocalModules::is_own_script(const SourceFile& file, const std::string& path) {
  const std::scoped_lock lock(mutex_);
  const auto [slot, is_new] = scripts_.try_emplace(path);
  if (!is_new) return slot->second;
  const fs::path& top = place_of(file).layout.top;
  const std::optional<std::string> below = path_within(top, path);
  const std::optional<Language> language = below ? language_of(*below) : std::nullopt;
  return slot->second =
             language && imports_by_path(*language) && filter_of(top).reaches(*below, false);
}

fs::path LocalModules::source_of(const SourceFile& file, const std::string& name) {
  const std::string root = first_part(name);
  if (is_standard_module(Language::python, root)) return {};
  const bool is_regular = answer(file, {Kind::module, root});
  const std::scoped_lock lock(mutex_);
  Place& place = place_of(file);
  const auto [folders, is_new] = place.folders.try_emplace(root);
  if (is_new) {
    folders->second = find(place.layout, root, is_regular ? Form::source : Form::folder);
    // A module that is excluded or ignored is not local, but Python still imports it.
    if (folders->second.empty() && !is_installed(place.layout, root, Form::source)) {
      folders->second.assign(place.layout.search_path.begin(), place.layout.search_path.end());
    }
  }
  for (const fs::path& folder : folders->second) {
    const auto [source, is_unknown] = sources_.try_emplace({folder.string(), name});
    if (is_unknown) {
      const Root search_root{folder};
      const DiskTree tree(*this, search_root);
      const std::vector<std::string> paths = files_of(tree, name);
      if (!paths.empty()) source->second = folder / paths.back();
    }
    if (!source->second.empty()) return source->second;
  }
  return {};
}

bool LocalModules::work_out(const Layout& layout, const Question& question) {
  const std::string& subject = question.subject;
  switch (question.kind) {
    case Kind::module:
      return !find(layout, subject, Form::source).empty();
    case Kind::namespace_root:
      return !find(layout, subject, Form::folder).empty();
    case Kind::namespace_member:
      break;
  }
  return std::ranges::any_of(
      find(layout, first_part(subject), Form::folder),
      [&](const fs::path& folder) { return leads_to_code(folder, subject); });
}

bool LocalModules::answer(const SourceFile& file, const Question& question) {
  const std::scoped_lock lock(mutex_);
  return answer_at(place_of(file), file.location.filename().string(), question);
}

bool LocalModules::still_answers(const SourceFile& file, const std::map<Question, bool>& answers) {
  if (answers.empty()) return true;
  const std::string file_name = file.location.filename().string();
  const std::scoped_lock lock(mutex_);
  Place& place = place_of(file);
  return std::ranges::all_of(answers, [&](const auto& earlier) {
    return answer_at(place, file_name, earlier.first) == earlier.second;
  });
}

bool LocalModules::answer_at(Place& place, std::string_view file_name, const Question& question) {
  const std::string& package = place.layout.package;
  // In integrations/redis.py, `import redis` means another module.
  if (question.kind == Kind::module && !package.empty() &&
      file_name.starts_with(question.subject) &&
      file_name.substr(question.subject.size()) == ".py" &&
      question.subject != first_part(package)) {
    return false;
  }
  const auto [slot, is_new] = place.answers.try_emplace(question);
  if (is_new) slot->second = work_out(place.layout, question);
  return slot->second;
}

PackageName LocalModules::package_of(const SourceFile& file) {
  if (imports_by_path(file.language)) return {};
  const std::scoped_lock lock(mutex_);
  Place& place = place_of(file);
  if (!place.name)
    place.name =
        name_package(place.layout, settings_.policy.governing(file.location, file.language));
  return *place.name;
}

fs::path LocalModules::top_of(const SourceFile& file) {
  const std::scoped_lock lock(mutex_);
  return place_of(file).layout.top;
}

}  // namespace importgate::lint
