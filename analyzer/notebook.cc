#include "analyzer/notebook.h"

#include <algorithm>

#include "analyzer/cells.h"
#include "analyzer/check_with.h"
#include "analyzer/notebook/document.h"

namespace importgate {

bool is_notebook_path(std::string_view path) {
  return extension_of(path) == ".ipynb";
}

FileReport check_notebook(std::string path, std::string_view bytes, const Policy& policy,
                          const CheckContext& context) {
  FileReport report{.path = std::move(path)};
  auto read = notebook::read_document(bytes);
  if (const auto* error = std::get_if<SourceError>(&read)) {
    report_fault(report, *error);
    return report;
  }
  report.cells = std::move(std::get<notebook::Document>(read).cells);
  CellHistory history;
  std::uint32_t number = 0;
  for (const std::string& text : report.cells) {
    ++number;
    if (text.empty()) continue;
    FileReport cell = history.check(report.path, text, policy, context);
    history.add(text, true);
    report.verdict = std::max(report.verdict, cell.verdict);
    for (Finding& finding : cell.findings) {
      finding.cell = number;
      report.findings.push_back(std::move(finding));
    }
    for (const EffectSite& site : cell.effects) {
      report.effects.push_back({site.line, site.effect, number});
    }
  }
  return report;
}

}  // namespace importgate
