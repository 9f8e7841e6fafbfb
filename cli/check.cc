#include "lint/check.h"

#if __has_include(<malloc.h>)
#include <malloc.h>
#endif

#include <algorithm>
#include <filesystem>
#include <memory>
#include <utility>

#include "cli/command.h"
#include "cli/policy_options.h"

namespace importgate::cli {
namespace {

constexpr int kRefusedStatus = 1;
constexpr int kErrorStatus = 2;

// By default glibc grows a thread's heap a page at a time, and shrinks the heap after every file.
void keep_freed_memory() {
#ifdef M_TOP_PAD
  mallopt(M_TOP_PAD, 16 << 20);
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
#endif
}

int check(lint::CheckOptions options) {
  keep_freed_memory();
  // Reports and baselines are then the same on Windows.
  for (std::string& path : options.paths)
    std::ranges::replace(path, static_cast<char>(std::filesystem::path::preferred_separator), '/');
  return lint::run_check(std::move(options)) ? 0 : kRefusedStatus;
}

void add_output_options(Parser parser, lint::OutputOptions& options) {
  parser.add_option("--format", options.format, "How to report (default: text)")
      .one_of({"text", "json", "sarif", "github", "junit"});
  const Option read =
      parser
          .add_option("--baseline", options.baseline,
                      "Skip the old findings in this file (default: importgate-baseline.txt, "
                      "beside a policy that was found)")
          .type_name("FILE");
  const Option write = parser
                           .add_option("--write-baseline", options.write_baseline,
                                       "Accept the present findings, by recording them here")
                           .type_name("FILE")
                           .excludes(read);
  parser.add_flag("--no-baseline", options.no_baseline, "Use no baseline")
      .excludes(read)
      .excludes(write);
  parser.add_flag("--fail-on-stale", options.fail_on_stale,
                  "Fail if a suppression comment or a baseline's entry is no longer needed");
}

void add_scan_options(Parser parser, lint::ScanOptions& options) {
  parser.add_flag("--force-exclude", options.force_exclude,
                  "Apply the policy's `exclude` to named paths too");
  parser.add_negative_flag("--no-gitignore", options.use_gitignore, "Scan what git ignores too");
  parser.add_negative_flag("--no-cache", options.use_cache, "Neither read nor write the cache");
}

}  // namespace

Command add_check(Parser program) {
  auto options = std::make_shared<lint::CheckOptions>();
  Parser parser = program.add_command("check", "Scan scripts against a policy, and run nothing");
  parser.add_option("paths", options->paths, "Files, folders, or - for standard input (default: .)")
      .type_name("PATH");
  add_output_options(parser, options->output);
  add_language_option(parser, options->language);
  add_policy_options(parser, options->policy);
  add_scan_options(parser, options->scan);
  parser.set_footer(
      "Without --policy, the nearest importgate.toml or [tool.importgate] applies, or else "
      "standard.\n"
      "Exit status: 0 allowed, 1 refused or invalid, 2 usage or policy error.");
  return {parser, [options] { return check(*options); }, kErrorStatus};
}

}  // namespace importgate::cli
