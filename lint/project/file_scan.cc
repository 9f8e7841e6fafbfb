#include "lint/project/file_scan.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "analyzer/check.h"
#include "analyzer/languages/ecosystem.h"
#include "analyzer/languages/front_ends.h"
#include "analyzer/notebook.h"
#include "lint/project/source_kinds.h"
#include "lint/read_file.h"

namespace importgate::lint {
namespace {

using Kind = Question::Kind;

// The last line of each range, by its first.
using LineRanges = std::map<std::uint32_t, std::uint32_t>;

std::string shown_lines(std::string_view text, const LineRanges& last_by_first) {
  std::string kept;
  auto next = last_by_first.begin();
  for (std::uint32_t line = 1, last = 0;
       !text.empty() && (line <= last || next != last_by_first.end()); ++line) {
    for (; next != last_by_first.end() && next->first <= line; ++next)
      last = std::max(last, next->second);
    const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    kept += line <= last ? text.substr(0, length) : "\n";
    text.remove_prefix(length);
  }
  kept.shrink_to_fit();
  return kept;
}

// So that a large tree need not stay in memory.
void drop_unshown_lines(FileReport& report) {
  std::vector<LineRanges> by_cell(report.cells.size() + 1);
  for (const Finding& finding : report.findings) {
    if (finding.decision == Decision::allowed) continue;
    std::uint32_t& last = by_cell.at(finding.cell)[finding.line];
    last = std::max({last, finding.line, finding.end_line});
  }
  shown_lines(report.text, by_cell.front()).swap(report.text);
  std::size_t number = 0;
  for (std::string& cell : report.cells) shown_lines(cell, by_cell[++number]).swap(cell);
}

class Scanner {
 public:
  Scanner(const SourceFile& file, const Policy& policy, Project project, const ImportChains& chains)
      : file_(file), policy_(policy), project_(project), chains_(chains) {}

  FileScan run(std::string_view bytes) && {
    FileReport report = check(bytes);
    if (find_foreign_names(report)) report = check(bytes);
    drop_unshown_lines(report);
    report.imports = std::vector<Import>();
    FileScan scan{std::move(report), std::move(answers_)};
    for (auto& [key, resolution] : resolutions_) {
      scan.resolutions.push_back({key.first, key.second, std::move(resolution)});
    }
    return scan;
  }

 private:
  bool ask(Kind kind, std::string_view subject) {
    const auto [slot, is_new] = answers_.try_emplace({kind, std::string(subject)});
    if (is_new) slot->second = project_.modules.answer(file_, slot->first);
    return slot->second;
  }

  Resolution resolve(std::string_view specifier, bool is_required) {
    const auto [slot, is_new] = resolutions_.try_emplace({std::string(specifier), is_required});
    if (is_new) slot->second = project_.resolver.resolve(file_, specifier, is_required).resolution;
    return slot->second;
  }

  CheckContext context() {
    const PackageName own = project_.modules.package_of(file_);
    CheckContext context{
        .package = own.package, .enclosing_package = own.enclosing, .dialect = file_.dialect};
    if (!chains_.empty()) {
      context.chains_from = [this](std::string_view name) {
        const auto found = chains_.find(name);
        return found == chains_.end() ? std::vector<ImportChain>() : found->second;
      };
    }
    switch (ecosystem_of(file_.language).local_imports) {
      case LocalImports::by_path:
        context.resolve = std::bind_front(&Scanner::resolve, this);
        break;
      case LocalImports::by_name:
        context.is_local = [this](std::string_view name) {
          return ask(Kind::module, name) || ask(Kind::namespace_root, name);
        };
        context.is_foreign = [this](std::string_view name) {
          return std::ranges::any_of(foreign_, [&](const std::string& foreign) {
            return name.starts_with(foreign) &&
                   (name.size() == foreign.size() || name[foreign.size()] == '.');
          });
        };
        break;
    }
    return context;
  }

  FileReport check(std::string_view bytes) {
    const std::string& path = file_.path;
    if (file_.location.empty()) {
      return check_source("<stdin>", bytes, file_.language, policy_, {.dialect = file_.dialect});
    }
    if (file_.is_notebook) return check_notebook(path, bytes, policy_, context());
    if (file_.language == Language::python && is_databricks_source(bytes)) {
      return check_databricks_source(path, bytes, policy_, context());
    }
    if (extension_of(path) == ".ts" && only_looks_like_typescript(bytes)) {
      return {.path = path, .language = file_.language};
    }
    return check_source(path, bytes, file_.language, policy_, context());
  }

  // A folder with no __init__.py shares its name with any installed package. So it vouches only for
  // the names that lead to code in it, and for its own name only if one of those is imported. The
  // analyzer asks by first names alone, so this is known only from its findings.
  bool find_foreign_names(const FileReport& report) {
    if (ecosystem_of(file_.language).local_imports != LocalImports::by_name) return false;
    std::set<std::string> shared_roots;
    std::set<std::string> own_roots;
    for (const Finding& finding : report.findings) {
      if (finding.rule != Rule::local_module || !finding.name) continue;
      const std::string& name = *finding.name;
      const std::string root = name.substr(0, name.find('.'));
      if (ask(Kind::module, root) || policy_.match(file_.language, name).allowed) continue;
      if (ask(Kind::namespace_member, name)) {
        own_roots.insert(root);
      } else {
        shared_roots.insert(root);
        foreign_.insert(name);
      }
    }
    std::ranges::set_difference(shared_roots, own_roots, std::inserter(foreign_, foreign_.end()));
    return !foreign_.empty();
  }

  const SourceFile& file_;
  const Policy& policy_;
  Project project_;
  const ImportChains& chains_;
  std::map<Question, bool> answers_;
  std::map<std::pair<std::string, bool>, Resolution> resolutions_;
  std::set<std::string> foreign_;
};

}  // namespace

std::string read_source(const SourceFile& file) {
  return file.is_notebook ? read_file_start(file.path, kMaxNotebookBytes + 1)
                          : read_script(file.path);
}

FileScan scan_source(const SourceFile& file, std::string_view bytes, const Policy& policy,
                     Project project, const ImportChains& chains) {
  return Scanner(file, policy, project, chains).run(bytes);
}

}  // namespace importgate::lint
