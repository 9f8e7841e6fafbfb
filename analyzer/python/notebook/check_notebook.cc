#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "analyzer/byte_order_mark.h"
#include "analyzer/cells.h"
#include "analyzer/check_with.h"
#include "analyzer/notebook.h"
#include "analyzer/python/notebook/cell_language.h"
#include "analyzer/python/notebook/cell_report.h"
#include "analyzer/python/notebook/databricks.h"
#include "analyzer/python/notebook/document.h"
#include "analyzer/source/decoding.h"
#include "analyzer/suppression/suppressor.h"
#include "analyzer/words.h"

namespace importgate {
namespace {

using notebook::names_python;

// Jupyter starts a kernel by its name, whatever language is written beside that.
bool runs_as_python(const notebook::Document& document) {
  return document.language.empty() || names_python(document.language) ||
         document.kernel.starts_with("python") || document.kernel.starts_with("pyspark");
}

class NotebookScan {
 public:
  NotebookScan(FileReport& report, const Policy& policy, const CheckContext& context)
      : report_(report), policy_(policy), context_(context), suppressor_(report) {}

  void add_cell(std::uint32_t number, const std::string& text, std::string_view language) {
    const SourceText source(text);
    const notebook::Translation translation =
        notebook::translate_marked(translator_, text, language);
    const notebook::Piece python = translation.python.all();
    FileReport cell;
    FileReport checked = history_.check({}, python.text, policy_, context_);
    bool is_scanned = was_scanned(checked);
    if (is_scanned) history_.add(python.text, true);
    drop_repeats(checked);
    std::ranges::move(checked.imports, std::back_inserter(report_.imports));
    notebook::add_checked(std::move(checked), python, source, cell);
    for (const notebook::TracedText& script : translation.scripts) {
      checked = CellHistory().check({}, script.all().text, policy_, context_);
      is_scanned = is_scanned && was_scanned(checked);
      notebook::add_checked(std::move(checked), script.all(), source, cell);
    }
    notebook::add_commands(translation.commands, policy_, source, cell);
    notebook::put_in_order(cell);

    report_.verdict = std::max(report_.verdict, cell.verdict);
    for (Finding& finding : cell.findings) {
      finding.cell = number;
      report_.findings.push_back(std::move(finding));
    }
    for (const EffectSite& site : cell.effects) {
      report_.effects.push_back({site.line, site.effect, number});
    }
    if (context_.purpose == Purpose::lint && is_scanned && may_have_suppressions(text)) {
      suppressor_.read(number, source, translation.layout);
    }
  }

  void finish() { suppressor_.apply(); }

 private:
  // As in a script, a refused import is not repeated at its uses.
  void drop_repeats(FileReport& cell) {
    std::erase_if(cell.findings, [&](const Finding& finding) {
      return finding.kind == FindingKind::attribute && finding.name && was_refused(*finding.name);
    });
    bool refuses = false;
    for (const Finding& finding : cell.findings) {
      if (finding.decision != Decision::refused) continue;
      refuses = true;
      if (finding.kind == FindingKind::import && finding.name) refused_.insert(*finding.name);
    }
    if (cell.verdict == Verdict::refused && !refuses) cell.verdict = Verdict::allowed;
  }

  bool was_refused(std::string_view name) const {
    while (!refused_.contains(name)) {
      const std::size_t cut = name.rfind('.');
      if (cut == std::string_view::npos) return false;
      name = name.substr(0, cut);
    }
    return true;
  }

  FileReport& report_;
  const Policy& policy_;
  const CheckContext& context_;
  notebook::Translator translator_;
  CellHistory history_;
  Suppressor suppressor_;
  std::set<std::string, std::less<>> refused_;
};

// In a notebook of another language, only the cells that are marked as Python.
bool is_to_be_scanned(const notebook::Document& document, std::size_t index) {
  const std::string& text = document.cells[index];
  const std::size_t start = text.find_first_not_of(" \t\f\n");
  if (start == std::string::npos) return false;
  const std::string_view code = std::string_view(text).substr(start);
  return runs_as_python(document) || names_python(document.cell_languages[index]) ||
         code.starts_with("%python") ||
         is_one_of(code.substr(0, code.find_first_of(" \t\n")), "%py %%pyspark");
}

void scan_cells(const notebook::Document& document, const Policy& policy,
                const CheckContext& context, FileReport& report) {
  report.cells = document.cells;
  NotebookScan scan(report, policy, context);
  for (std::uint32_t index = 0; index < document.cells.size(); ++index) {
    if (!is_to_be_scanned(document, index)) continue;
    scan.add_cell(index + 1, document.cells[index], document.cell_languages[index]);
    if (report.findings.size() > kMaxFindings) {
      return report_fault(
          report, error_after({}, SourceError::Cause::too_deep,
                              fmt::format("there are more than {} findings", kMaxFindings)));
    }
  }
  scan.finish();
}

}  // namespace

bool is_notebook_path(std::string_view path) {
  return extension_of(path) == ".ipynb";
}

FileReport check_notebook(std::string path, std::string_view bytes, const Policy& policy,
                          const CheckContext& context) {
  FileReport report{.path = std::move(path)};
  const auto read = notebook::read_document(bytes);
  if (const auto* error = std::get_if<SourceError>(&read)) {
    report_fault(report, *error);
    return report;
  }
  const auto& document = std::get<notebook::Document>(read);
  if (!runs_as_python(document)) {
    report.notices.push_back(
        {.path = report.path,
         .rule = Rule::unscanned_notebook,
         .message = fmt::format("the notebook's language is `{}`, so it was not scanned, but for "
                                "any cell that is marked as Python",
                                document.language)});
  }
  scan_cells(document, policy, context, report);
  return report;
}

bool is_databricks_source(std::string_view bytes) {
  skip_byte_order_mark(bytes);
  return !notebook::comment_mark_of(bytes).empty();
}

FileReport check_databricks_source(std::string path, std::string_view bytes, const Policy& policy,
                                   const CheckContext& context) {
  FileReport report{.path = std::move(path)};
  const Decoded decoded = front_end_for(Language::python, "").decode_file(bytes);
  if (const auto* error = std::get_if<SourceError>(&decoded)) {
    report_fault(report, *error);
    return report;
  }
  const std::string& text = std::get<SourceText>(decoded).text();
  const std::string extension = extension_of(report.path);
  const notebook::DatabricksSource source(
      text, is_one_of(extension, ".r .scala .sql") ? extension.substr(1) : "");
  if (source.document().cells.size() > notebook::kMaxCells) {
    report_fault(report, error_after({}, SourceError::Cause::too_large,
                                     fmt::format("the notebook has more than {} cells",
                                                 notebook::kMaxCells)));
    return report;
  }
  scan_cells(source.document(), policy, context, report);
  source.place_in_file(report);
  report.text = text;
  return report;
}

}  // namespace importgate
