// The formats of `check` that CI systems read. docs/reference/ci.md describes them.
#pragma once

#include <string>

#include "analyzer/report/report.h"

namespace importgate::lint {

// What a stale suppression or baseline entry does to a check.
enum class Stale { warns, fails };

inline bool fails_check(const Notice& notice, Stale stale) {
  return stale == Stale::fails && info_of(notice.rule).kind == RuleKind::stale_notice;
}

std::string render_sarif(const Report& report, Stale stale);
std::string render_github(const Report& report, Stale stale);
std::string render_junit(const Report& report, Stale stale);

}  // namespace importgate::lint
