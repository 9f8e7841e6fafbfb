#include "analyzer/cells.h"
#include "analyzer/check_with.h"
#include "analyzer/python/cells/archive_cell.h"
#include "analyzer/python/cells/sliced_scan.h"
#include "analyzer/python/syntax/decoding.h"
#include "analyzer/python/syntax/parser.h"

namespace importgate {

struct CellHistory::State {
  python::Archive archive;
  bool misses_unreadable_cell = false;  // a cell may have run that could not be parsed
  bool is_full = false;                 // so it takes no more cells
};

CellHistory::CellHistory() : state_(std::make_unique<State>()) {}
CellHistory::CellHistory(CellHistory&&) noexcept = default;
CellHistory& CellHistory::operator=(CellHistory&&) noexcept = default;
CellHistory::~CellHistory() = default;

FileReport CellHistory::check(std::string path, std::string_view text, const Policy& policy,
                              const CheckContext& context) const {
  // A linter has reported the unreadable cell already, and runs nothing.
  const bool has_gap =
      state_->is_full || (state_->misses_unreadable_cell && context.purpose == Purpose::run);
  const bool gives_up = has_gap && !refuses_nothing(policy, Language::python);
  if (policy.network() != nullptr) state_->archive.finds_requests = true;
  CheckContext as_text = context;
  as_text.is_text = true;
  FileReport report = check_with(
      std::move(path), text, front_end_for(Language::python, {}), policy, as_text,
      [&](const SourceText& source) -> FoundFacts {
        const auto parsed = parse_python(source);
        if (const auto* error = std::get_if<SourceError>(&parsed)) return *error;
        if (gives_up) {
          throw TooComplex({}, state_->is_full
                                   ? "earlier cells left too much behind to check another against"
                                   : "an earlier cell ran that could not be scanned");
        }
        Facts facts;
        python::Slice slice(state_->archive);
        python::scan_with_slice(
            slice, source.text(), &std::get<ParseTree>(parsed),
            [&](const python::CellScan& scanned) { facts = facts_of_cell(scanned); });
        return facts;
      });
  if (gives_up && report.findings.front().rule == Rule::too_complex) {
    report.findings.front().help = "start a new session";
  }
  return report;
}

void CellHistory::add(std::string_view text, bool completed) {
  if (state_->is_full) return;
  const auto pass_over = [&](const SourceError& error) {
    // The interpreter runs no part of a cell with a syntax error.
    if (completed || error.cause != SourceError::Cause::syntax) {
      state_->misses_unreadable_cell = true;
    }
  };
  const auto decoded = decode_python_text(text);
  if (const auto* error = std::get_if<SourceError>(&decoded)) return pass_over(*error);
  const auto& source = std::get<SourceText>(decoded);
  const auto parsed = parse_python(source);
  if (const auto* error = std::get_if<SourceError>(&parsed)) return pass_over(*error);
  try {
    python::archive_cell(state_->archive, python::Slice(state_->archive), source.text(),
                         std::get<ParseTree>(parsed), completed);
  } catch (const TooComplex&) {
    state_->is_full = true;
    state_->archive = {};
  }
}

}  // namespace importgate
