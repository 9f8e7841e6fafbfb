#include "analyzer/report/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "analyzer/report/paint.h"
#include "analyzer/report/safe_text.h"

namespace importgate {
namespace {

constexpr std::size_t kManyRefusals = 20;
constexpr std::size_t kMostNamed = 10;

struct Tally {
  std::size_t refused = 0;
  std::size_t by_policy = 0;
  std::size_t by_comment = 0;
  std::size_t by_baseline = 0;
  std::size_t unscanned_files = 0;
  // By the name that was judged, or else by the rule.
  std::map<std::string, std::size_t> refusals;

  void add(const Finding& finding) {
    if (finding.decision == Decision::refused) {
      ++refused;
      ++refusals[finding.name ? '`' + escape_controls(*finding.name) + '`'
                              : std::string(name_of(finding.rule))];
    } else if (finding.suppression) {
      ++(finding.suppression->source == Suppression::Source::comment ? by_comment : by_baseline);
    } else if (finding.decision == Decision::skipped) {
      ++by_policy;
    }
  }
};

bool is_accepted_fault(const Finding& finding) {
  return finding.kind == FindingKind::syntax && finding.suppression;
}

std::string most_refused(const Tally& tally) {
  if (tally.refused < kManyRefusals) return {};
  std::vector<std::pair<std::string, std::size_t>> ranked(tally.refusals.begin(),
                                                          tally.refusals.end());
  std::ranges::sort(ranked, [](const auto& a, const auto& b) {
    return a.second != b.second ? a.second > b.second : a.first < b.first;
  });
  ranked.resize(std::min(ranked.size(), kMostNamed));
  std::string text = fmt::format("Refused {}, most often:", counted(tally.refused, "finding"));
  for (const auto& [what, count] : ranked) text += fmt::format(" {} ({}),", what, count);
  text.back() = '.';
  return text + '\n';
}

std::string skipped(const Tally& tally) {
  const std::size_t total = tally.by_policy + tally.by_comment + tally.by_baseline;
  if (total == 0) return {};
  std::string text = fmt::format("Skipped {}:", counted(total, "finding"));
  if (tally.by_baseline > 0) text += fmt::format(" {} in the baseline,", tally.by_baseline);
  if (tally.by_comment > 0) text += fmt::format(" {} by comment,", tally.by_comment);
  if (tally.by_policy > 0) text += fmt::format(" {} by the policy,", tally.by_policy);
  text.back() = '.';
  if (tally.unscanned_files > 0) {
    text += fmt::format(" {} passed unscanned, as known to be invalid.",
                        counted(tally.unscanned_files, "file"));
  }
  return text + '\n';
}

std::string verdicts(const Report& report, Colour colour) {
  if (report.files.empty()) return "No files to check.\n";
  std::map<Verdict, std::size_t> files;
  for (const FileReport& file : report.files) ++files[file.verdict];
  const std::string nested = report.nested_policies == 0
                                 ? ""
                                 : fmt::format(" and {} nested in it", report.nested_policies);
  std::string text =
      fmt::format("Checked {} against policy `{}`{}:", counted(report.files.size(), "file"),
                  escape_controls(report.policy_name), nested);
  for (const auto& [verdict, count] : files) {
    text += fmt::format(" {},", paint(fmt::format("{} {}", count, name_of(verdict)),
                                      verdict == Verdict::allowed ? kGreen : kRed, colour));
  }
  text.back() = '.';
  return text + '\n';
}

}  // namespace

std::string render_summary(const Report& report, Colour colour) {
  Tally tally;
  for (const FileReport& file : report.files) {
    for (const Finding& finding : file.findings) tally.add(finding);
    if (file.verdict == Verdict::allowed && std::ranges::any_of(file.findings, is_accepted_fault)) {
      ++tally.unscanned_files;
    }
  }
  const std::string unscanned = report.unscanned_sources == 0
                                    ? ""
                                    : fmt::format("Left out {} that importgate cannot read.\n",
                                                  counted(report.unscanned_sources, "source file"));
  const auto notebooks =
      static_cast<std::size_t>(std::ranges::count_if(report.files, [](const FileReport& file) {
        return std::ranges::count(file.notices, Rule::unscanned_notebook, &Notice::rule) != 0;
      }));
  const std::string foreign =
      notebooks == 0 ? ""
                     : fmt::format("Read only the Python cells of {} in another language.\n",
                                   counted(notebooks, "notebook"));
  return most_refused(tally) + skipped(tally) + unscanned + foreign + verdicts(report, colour);
}

}  // namespace importgate
