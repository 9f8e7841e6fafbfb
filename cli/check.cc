#include <unistd.h>

#include <CLI/CLI.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <memory>

#include "analyzer/report/json_format.h"
#include "analyzer/report/safe_text.h"
#include "analyzer/report/text_format.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/policy_options.h"
#include "cli/project/scan.h"

namespace importgate::cli {
namespace {

constexpr int kRefusedStatus = 1;
constexpr int kErrorStatus = 2;

struct CheckOptions {
  std::vector<std::string> paths;
  std::string format = "text";
  std::optional<Language> language;
  PolicyOptions policy;
  ScanOptions scan;
};

int check(CheckOptions options) {
  if (options.paths.empty()) options.paths.emplace_back(".");
  const Report report = scan_paths(options.paths, options.language,
                                   ProjectPolicy(options.policy, options.paths), options.scan);
  write_stdout(options.format == "json"
                   ? escape_controls_in_json(boost::json::serialize(to_json(report))) + '\n'
                   : render_text(report, colour_for(STDOUT_FILENO)));
  return report.verdict() == Verdict::allowed ? 0 : kRefusedStatus;
}

void add_scan_options(CLI::App& parser, ScanOptions& options) {
  parser.add_flag("--force-exclude", options.force_exclude,
                  "Apply the policy's `exclude` to named paths too");
  parser.add_flag("!--no-gitignore", options.use_gitignore, "Scan what git ignores too");
  parser.add_flag("!--no-cache", options.use_cache, "Neither read nor write the cache");
}

}  // namespace

Command add_check(CLI::App& app) {
  auto options = std::make_shared<CheckOptions>();
  CLI::App* parser = app.add_subcommand("check", "Scan scripts against a policy, and run nothing");
  parser
      ->add_option("paths", options->paths, "Files, folders, or - for standard input (default: .)")
      ->type_name("PATH");
  parser->add_option("--format", options->format, "How to report (default: text)")
      ->check(CLI::IsMember({"text", "json"}));
  add_language_option(*parser, options->language);
  add_policy_options(*parser, options->policy);
  add_scan_options(*parser, options->scan);
  parser->footer(
      "Without --policy, the nearest importgate.toml or [tool.importgate] applies, or else "
      "standard.\n"
      "Exit status: 0 allowed, 1 refused or invalid, 2 usage or policy error.");
  return {parser, [options] { return check(*options); }, kErrorStatus};
}

}  // namespace importgate::cli
