#include "lint/project/source_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <unordered_set>

#include "analyzer/check.h"
#include "analyzer/notebook.h"
#include "lint/platform.h"
#include "lint/project/paths.h"
#include "lint/project/source_kinds.h"

namespace importgate::lint {
namespace {

namespace fs = std::filesystem;

using Member = platform::FolderEntry;

// The subfolders and what may be source, from last to first. A link to a folder is not followed, so
// the walk can neither loop nor leave the tree.
std::vector<Member> list_members(const std::string& folder, std::error_code& error) {
  std::vector<Member> members = platform::list_folder(folder, error);
  std::erase_if(members, [](const Member& member) {
    return !member.is_folder && !language_of(member.name) && !is_notebook_path(member.name) &&
           !may_be_script(member.name) && unreadable_kind_of(member.name).empty() &&
           !may_embed_source(member.name);
  });
  std::ranges::sort(members, std::greater(), &Member::name);
  return members;
}

void note_unreadable(std::string_view kind, const std::vector<std::string>& paths,
                     SourceFiles& found) {
  found.unscanned_sources += paths.size();
  const std::string others =
      paths.size() == 1 ? "" : fmt::format(", nor {} more like it", paths.size() - 1);
  found.notices.push_back(
      {.path = paths.front(),
       .rule = Rule::unscanned_source,
       .message =
           fmt::format("importgate cannot read {}, so this file was not checked{}", kind, others)});
}

class Walk {
 public:
  explicit Walk(SourceFiles& found) : found_(found) {}

  void run(const std::string& path, FolderFilter filter) {
    top_ = filter.folder();
    open(path, std::move(filter));
    while (!open_.empty()) {
      if (open_.back().members.empty()) {
        open_.pop_back();
      } else {
        visit_next(open_.back());
      }
    }
    for (const auto& [kind, paths] : unreadable_) note_unreadable(kind, paths, found_);
    if (unconfirmed_.empty()) return;
    const std::size_t more = unconfirmed_.size() - 1;
    found_.notices.push_back(
        {.path = unconfirmed_.front(),
         .rule = Rule::ignored_without_git,
         .message = "a .gitignore leaves this out" +
                    (more == 0 ? "" : ", and " + std::to_string(more) + " more") +
                    ", with no repository to say what is tracked; --no-gitignore checks it"});
  }

 private:
  struct OpenFolder {
    std::string prefix;
    FolderFilter filter;
    std::vector<Member> members;
  };

  void open(const std::string& path, FolderFilter filter) {
    std::error_code error;
    std::vector<Member> members = list_members(path, error);
    if (error) {
      found_.files.push_back(
          {path, filter.folder(), "cannot list " + path + ": " + error.message()});
    }
    open_.push_back({path == "." ? "" : path + (path.ends_with('/') ? "" : "/"), std::move(filter),
                     std::move(members)});
  }

  void visit_next(OpenFolder& folder) {
    const Member member = std::move(folder.members.back());
    folder.members.pop_back();
    std::string path = folder.prefix + member.name;
    fs::path location = folder.filter.folder() / member.name;
    const Omission omission = folder.filter.omission_at(location, member.is_folder);
    if (omission == Omission::certain) return;
    if (member.is_folder) {
      if (omission == Omission::none) return open(path, folder.filter.enter(member.name));
      if (member.name != "__pycache__") unconfirmed_.push_back(path);
      return;
    }
    const std::optional<Language> language = language_of(member.name);
    SourceFile file{.path = std::move(path),
                    .location = std::move(location),
                    .language = language.value_or(Language::python),
                    .is_notebook = is_notebook_path(member.name)};
    std::string_view unreadable = language ? "" : unreadable_kind_of(member.name);
    if (may_embed_source(member.name)) {
      unreadable = embedded_source_in(file.path);
      if (unreadable.empty()) return;
    } else if (!language && unreadable.empty() && may_be_script(member.name)) {
      const std::optional<NamedLanguage> script = language_of_script(file.path);
      if (!script && member.is_link && omission == Omission::none) note_if_outer_folder(file);
      if (!script) return;
      file.language = script->language;
      file.dialect = script->extension;
    }
    if (omission == Omission::unconfirmed) {
      unconfirmed_.push_back(std::move(file.path));
    } else if (!unreadable.empty()) {
      unreadable_[unreadable].push_back(std::move(file.path));
    } else {
      found_.files.push_back(std::move(file));
    }
  }

  // What a link leads to within the tree is scanned in its own place.
  void note_if_outer_folder(const SourceFile& link) {
    const fs::path target = locate(link.path);
    if (!is_folder(target) || path_within(top_, target) || holds_foreign_code(link.location))
      return;
    found_.notices.push_back(
        {.path = link.path,
         .rule = Rule::unscanned_source,
         .message =
             "this link leads to a folder outside the tree, and was not followed; name it to "
             "check it"});
  }

  SourceFiles& found_;
  fs::path top_;
  std::vector<OpenFolder> open_;
  // The paths of each kind.
  std::map<std::string_view, std::vector<std::string>> unreadable_;
  std::vector<std::string> unconfirmed_;
};

void add_named_path(const std::string& path, std::optional<NamedLanguage> language,
                    FilterSettings& settings, SourceFiles& found) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (status.type() == fs::file_type::not_found) {
    throw std::runtime_error("cannot check " + (path.empty() ? "an empty path" : path) + ": " +
                             error.message());
  }
  const fs::path location = locate(path);
  if (settings.force_exclude && settings.policy.excludes(location)) return;
  if (fs::is_directory(status)) return Walk(found).run(path, FolderFilter(settings, location));
  if (!language && may_be_script(path)) language = language_of_script(path);
  if (const std::string_view kind = unreadable_kind_of(path); !language && !kind.empty()) {
    return note_unreadable(kind, {path}, found);
  }
  const bool is_notebook = is_notebook_path(path);
  found.files.push_back(
      {.path = path,
       .location = location,
       .language = is_notebook ? Language::python : choose_language(language, path),
       .is_notebook = is_notebook,
       .dialect = choose_dialect(language, path)});
}

void note_git_failures(const FilterSettings& settings, SourceFiles& found) {
  for (const auto& [root, repository] : settings.repositories) {
    if (repository.failure().empty()) continue;
    found.notices.push_back(
        {.path = (root / ".git").lexically_proximate(fs::current_path()).generic_string(),
         .rule = Rule::ignored_without_git,
         .message = "ignored files were checked too, as any of them may be tracked: " +
                    repository.failure()});
  }
}

}  // namespace

SourceFiles find_source_files(const std::vector<std::string>& paths,
                              std::optional<NamedLanguage> language, FilterSettings& settings) {
  SourceFiles found;
  for (const std::string& path : paths) {
    if (path == "-") {
      found.files.push_back({.path = path,
                             .language = choose_language(language, path),
                             .dialect = choose_dialect(language, path)});
    } else {
      add_named_path(path, language, settings, found);
    }
  }
  note_git_failures(settings, found);
  // One walk meets no file twice.
  if (paths.size() == 1) return found;
  std::unordered_set<std::string> seen;
  std::vector<SourceFile> files;
  for (SourceFile& file : found.files) {
    if (seen.insert(file.location.string()).second) files.push_back(std::move(file));
  }
  found.files = std::move(files);
  return found;
}

}  // namespace importgate::lint
