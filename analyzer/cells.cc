#include "analyzer/cells.h"

#include <algorithm>

namespace importgate {

struct CellHistory::State {
  std::string text;  // the cells so far, as one script
};

CellHistory::CellHistory() : state_(std::make_unique<State>()) {}
CellHistory::CellHistory(CellHistory&&) noexcept = default;
CellHistory& CellHistory::operator=(CellHistory&&) noexcept = default;
CellHistory::~CellHistory() = default;

FileReport CellHistory::check(std::string path, std::string_view text, const Policy& policy,
                              const CheckContext& context) const {
  CheckContext as_text = context;
  as_text.is_text = true;
  FileReport alone = check_source(path, text, Language::python, policy, as_text);
  if (alone.verdict == Verdict::invalid) return alone;
  FileReport report =
      check_source(std::move(path), state_->text + alone.text, Language::python, policy, as_text);
  report.text = alone.text;
  const auto before = static_cast<std::uint32_t>(std::ranges::count(state_->text, '\n'));
  std::erase_if(report.findings, [&](const Finding& finding) {
    return finding.line <= before && finding.decision != Decision::refused;
  });
  for (Finding& finding : report.findings) {
    if (finding.line <= before) {
      finding.line = finding.column = finding.end_line = finding.end_column = 1;
    } else {
      finding.line -= before;
      finding.end_line -= before;
    }
  }
  std::erase_if(report.effects, [&](EffectSite site) { return site.line <= before; });
  for (EffectSite& site : report.effects) site.line -= before;
  return report;
}

void CellHistory::add(std::string_view text, bool /*completed*/) {
  state_->text.append(text).append("\n");
}

}  // namespace importgate
