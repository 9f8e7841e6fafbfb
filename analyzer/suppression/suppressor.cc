#include "analyzer/suppression/suppressor.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>

#include "analyzer/policy/module_name.h"
#include "analyzer/suppression/directive.h"

namespace importgate {
namespace {

bool is_import(const Finding& finding) {
  return finding.kind == FindingKind::import || finding.kind == FindingKind::dynamic_import ||
         (finding.kind == FindingKind::computed_import && finding.rule != Rule::module_escape);
}

}  // namespace

bool may_have_suppressions(std::string_view text) {
  // A search stops wherever its first letter stands, so the mark's rarer end goes first.
  constexpr std::string_view kEnd = kDirectiveMark.substr(kDirectiveMark.find('g'));
  return text.find(kEnd) != std::string_view::npos &&
         text.find(kDirectiveMark) != std::string_view::npos;
}

void Suppressor::read(std::uint32_t cell, const SourceText& source, const Layout& layout) {
  const auto place_of = [&](std::uint32_t offset) {
    return Place(cell, source.position_of(offset).line);
  };
  for (const Span statement : layout.statements) {
    statements_.emplace(place_of(statement.end - 1), place_of(statement.begin));
  }
  // From the end, so that a stack of comments leads to the line below it.
  Place later_comment;
  Place later_target;
  for (const Span span : std::views::reverse(layout.comments)) {
    const Place place = place_of(span.begin);
    const std::string_view text = std::string_view(source.text()).substr(span.begin);
    const bool stands_alone = trimmed(source.line(place.second)).data() == text.data();
    Place target = place;
    if (stands_alone && !is_in_statement(place)) {
      ++target.second;
      if (target == later_comment) target = later_target;
    }
    later_comment = place;
    later_target = target;

    const auto directive = read_directive(text.substr(0, span.end - span.begin), stands_alone);
    if (!directive) continue;
    if (!directive->fault.empty()) {
      notify(place, Rule::malformed_suppression,
             fmt::format("this comment {}, so it suppresses nothing: write "
                         "`importgate: allow NAME -- reason`",
                         directive->fault));
    }
    for (const std::string& name : directive->names) {
      allowances_.push_back({place, statement_at(target), name, directive->reason});
    }
  }
}

void Suppressor::apply() {
  std::ranges::sort(allowances_, {}, [](const Allowance& allowance) {
    return std::tie(allowance.comment, allowance.name);
  });
  for (Allowance& allowance : allowances_) {
    in_statement_.try_emplace({allowance.statement, plain(allowance.name)}, &allowance);
  }
  extend_from_imports();

  std::map<Place, const Finding*> still_refused;
  for (Finding& finding : report_.findings) {
    if (finding.decision != Decision::refused || finding.kind == FindingKind::syntax) continue;
    Allowance* allowance = covering(finding);
    if (allowance != nullptr) allowance->is_used = true;
    if (allowance != nullptr && finding.rule == Rule::locked) {
      finding.message += ", so no comment can allow it";
      allowance = nullptr;
    }
    if (allowance != nullptr) {
      finding.decision = Decision::skipped;
      finding.help.clear();
      finding.suppression = Suppression{Suppression::Source::comment, allowance->reason};
    } else {
      still_refused.try_emplace(statement_at({finding.cell, finding.line}), &finding);
    }
  }
  if (report_.verdict == Verdict::refused && still_refused.empty()) {
    report_.verdict = Verdict::allowed;
  }

  for (const Allowance& allowance : allowances_) {
    if (allowance.is_used) continue;
    const auto other = still_refused.find(allowance.statement);
    notify(allowance.comment, Rule::stale_suppression,
           fmt::format("`allow {}` suppresses nothing: {}", allowance.name,
                       other == still_refused.end() ? "remove it"
                                                    : fmt::format("what is refused here is `{}`",
                                                                  subject_of(*other->second))));
  }
  std::ranges::sort(report_.notices, {}, [](const Notice& notice) {
    return std::tie(notice.cell, notice.line, notice.message);
  });
}

bool Suppressor::is_in_statement(Place place) const {
  const auto next = statements_.lower_bound(place);
  return next != statements_.end() && next->second <= place;
}

Suppressor::Place Suppressor::statement_at(Place place) const {
  return is_in_statement(place) ? statements_.lower_bound(place)->second : place;
}

std::string_view Suppressor::plain(std::string_view name) const {
  return without_scheme(report_.language, name);
}

std::string_view Suppressor::root_of(std::string_view name) const {
  return plain(name).substr(0, plain(name).find(separator_of(report_.language)));
}

// A module that is allowed in part is refused at its uses, but its import is where one says why.
void Suppressor::extend_from_imports() {
  std::set<std::pair<Place, std::string_view>> imports;
  for (const Finding& finding : report_.findings) {
    if (is_import(finding) && finding.name) {
      imports.emplace(statement_at({finding.cell, finding.line}), root_of(*finding.name));
    }
  }
  for (Allowance& allowance : allowances_) {
    if (imports.contains({allowance.statement, root_of(allowance.name)})) {
      in_file_.try_emplace(plain(allowance.name), &allowance);
    }
  }
}

Suppressor::Allowance* Suppressor::covering(const Finding& finding) {
  std::vector<std::string_view> names;  // its own, then its ancestors'
  for (std::string_view name = finding.name ? plain(*finding.name) : ""; !name.empty();) {
    names.push_back(name);
    if (finding.rule == Rule::ungranted_url) break;  // a host has no ancestors among modules
    const std::size_t cut = name.rfind(separator_of(report_.language));
    name = name.substr(0, cut == std::string_view::npos ? 0 : cut);
  }
  const Place statement = statement_at({finding.cell, finding.line});
  const auto here = [&](std::string_view name) {
    const auto found = in_statement_.find({statement, name});
    return found == in_statement_.end() ? nullptr : found->second;
  };
  for (const std::string_view name : names) {
    if (Allowance* allowance = here(name)) return allowance;
  }
  // What the lists refuse must be named, or a comment would cover whatever its line came to import.
  if (info_of(finding.rule).kind != RuleKind::list) {
    if (Allowance* allowance = here(name_of(finding.rule))) return allowance;
  }
  if (is_import(finding)) return nullptr;
  for (const std::string_view name : names) {
    if (const auto found = in_file_.find(name); found != in_file_.end()) return found->second;
  }
  return nullptr;
}

void Suppressor::notify(Place place, Rule rule, std::string message) {
  if (report_.notices.size() >= kMaxFindings) return;
  report_.notices.push_back({report_.path, place.first, place.second, rule, std::move(message)});
}

}  // namespace importgate
