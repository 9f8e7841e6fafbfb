#include "lint/check.h"

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <stdexcept>
#include <utility>

#include "analyzer/report/json_format.h"
#include "analyzer/report/places.h"
#include "analyzer/report/safe_text.h"
#include "analyzer/report/text_format.h"
#include "lint/baseline/baseline.h"
#include "lint/formats/formats.h"
#include "lint/output.h"
#include "lint/project/paths.h"
#include "lint/project/policy_search.h"
#include "lint/shell_word.h"

namespace importgate::lint {
namespace {

std::string render(const Report& report, const std::string& format, Stale stale) {
  if (format == "sarif") return render_sarif(report, stale);
  if (format == "github") return render_github(report, stale);
  if (format == "junit") return render_junit(report, stale);
  if (format == "text") return render_text(report, colour_for(Stream::output));
  return escape_controls_in_json(boost::json::serialize(to_json(report))) + '\n';
}

// For a baseline that the next check would not find by itself.
std::string advice_on(const std::string& written, const std::optional<std::string>& found_policy) {
  const std::string advice = "; a later check needs --baseline " + shell_word(written);
  if (!found_policy) return advice + ", as --policy looks for none";
  const std::string usual = Baseline::path_beside(*found_policy);
  return locate(usual) == locate(written) ? "" : advice + ", as it looks only for " + usual;
}

// What happens to a report: the baseline, the format and the verdict.
class CheckOutput {
 public:
  // Precedes the scan, so that a bad baseline is reported at once. `found_policy` is the name of a
  // policy that was not named by the user: only then is a baseline looked for too.
  CheckOutput(OutputOptions options, const std::optional<std::string>& found_policy);

  // Writes the report, and says whether the check passed.
  bool finish(Report report);

 private:
  OutputOptions options_;
  std::optional<Baseline> baseline_;
  // Follows the message that a baseline was written.
  std::string advice_;
};

CheckOutput::CheckOutput(OutputOptions options, const std::optional<std::string>& found_policy)
    : options_(std::move(options)) {
  if (options_.write_baseline) {
    baseline_ = Baseline::read_for_writing(*options_.write_baseline);
    advice_ = advice_on(*options_.write_baseline, found_policy);
  } else if (options_.baseline) {
    baseline_ = Baseline::read(*options_.baseline);
  } else if (found_policy && !options_.no_baseline) {
    baseline_ = Baseline::beside(*found_policy);
  }
}

bool CheckOutput::finish(Report report) {
  if (baseline_) {
    if (options_.write_baseline) print_error(baseline_->record(report) + advice_);
    baseline_->apply(report);
  }
  const Stale stale = options_.fail_on_stale ? Stale::fails : Stale::warns;
  write_stdout(render(report, options_.format, stale));
  const bool failed_as_stale = std::ranges::any_of(
      all_notices(report), [&](const Notice& notice) { return fails_check(notice, stale); });
  if (failed_as_stale) print_error("something is stale, and --fail-on-stale was given");
  return report.verdict() == Verdict::allowed && !failed_as_stale;
}

}  // namespace

bool run_check(CheckOptions options) {
  if (options.paths.empty()) options.paths.emplace_back(".");
  if (options.output.write_baseline && std::ranges::count(options.paths, "-") > 0) {
    throw std::runtime_error("standard input has no path, so it cannot be in a baseline");
  }
  ProjectPolicy policy(options.policy, options.paths);
  CheckOutput output(options.output,
                     options.policy.policy ? std::nullopt : std::optional(policy.name()));
  options.scan.needs_allowed_findings = options.output.format == "json";
  Report report = scan_paths(options.paths, options.language, policy, options.scan);
  if (!options.policy.policy && !policy.is_nested()) note_unused_policies(report);
  return output.finish(std::move(report));
}

}  // namespace importgate::lint
