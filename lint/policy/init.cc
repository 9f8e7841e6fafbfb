#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "analyzer/report/safe_text.h"
#include "lint/baseline/baseline.h"
#include "lint/digest.h"
#include "lint/output.h"
#include "lint/policy/chosen.h"
#include "lint/policy/from_ruff.h"
#include "lint/policy/survey.h"
#include "lint/policy/writer.h"
#include "lint/project/paths.h"
#include "lint/project/policy_search.h"
#include "lint/project/scan.h"
#include "lint/shell_word.h"
#include "lint/write_file.h"

namespace importgate::lint {
namespace {

namespace fs = std::filesystem;

// Comes before the scan, which may be long.
void check_output(const InitRequest& request) {
  if (request.output == "-") return;
  const fs::path output = request.output;
  if (output.filename() == "pyproject.toml") {
    throw PolicyError(
        "init writes a whole file, so not pyproject.toml; use --output - to print it");
  }
  if (!fs::is_directory(fs::absolute(output).parent_path())) {
    throw PolicyError("cannot write " + request.output + ": there is no such folder");
  }
  if (fs::exists(output) && !fs::is_regular_file(output)) {
    throw PolicyError("cannot write " + request.output + ": it is not a regular file");
  }
  if (request.force) return;
  if (fs::exists(fs::symlink_status(output))) {
    throw PolicyError(request.output +
                      " exists; pass --force to replace it, or --output - to print");
  }
  if (output.filename() != "importgate.toml") return;
  if (const auto hidden =
          find_policy_file(locate(request.output).parent_path(), fs::current_path())) {
    throw PolicyError(*hidden +
                      " has a policy, which importgate.toml would hide; pass --force to "
                      "write it anyway, or --output - to print");
  }
}

void replace_link(const std::string& path, std::string_view text) {
  const std::string draft = path + '.' + unique_name();
  write_new_file(draft, text);
  std::error_code error;
  fs::rename(draft, path, error);
  if (!error) return;
  fs::remove(draft);
  throw PolicyError("cannot write " + path + ": " + error.message());
}

// A failed write leaves an earlier file as it was.
void write_policy(const InitRequest& request, const Settings& settings,
                  const std::string& heading) {
  const Value document = document_of(settings, Defaults::taken_from_lint);
  const std::string text =
      request.output.ends_with(".json") ? write_json(document) : heading + write_toml(document);
  if (request.output == "-") return write_stdout(text);
  if (request.force) {
    // A link is replaced, and the file that it leads to is left alone.
    if (fs::is_symlink(request.output)) return replace_link(request.output, text);
    return write_file(request.output, text);
  }
  write_new_file(request.output, text);
}

std::string summary_of(const InitRequest& request, const Settings& settings) {
  std::size_t names = 0;
  for (const Language language : kLanguages) {
    for (const Layer& layer : settings.lists(language).layers) names += layer.size();
  }
  return (request.output == "-" ? "The policy "
                                : "Wrote " + escape_controls(request.output) + ", which ") +
         (request.ruff_file ? "denies " : "allows ") + counted(names, "name") + ".\n";
}

// Standard output may hold the policy itself.
void tell(const InitRequest& request, std::string_view text) {
  if (request.output != "-") return write_stdout(text);
  write_stderr(text);
}

// The check of the same code against the new policy.
std::string check_command(const InitRequest& request, bool writes_baseline) {
  const std::string policy = request.output == "-" ? InitRequest().output : request.output;
  std::string command = "importgate check";
  if (policy != InitRequest().output) command += " --policy " + shell_word(policy);
  if (writes_baseline) command += " --write-baseline " + shell_word(Baseline::path_beside(policy));
  for (const std::string& path : request.paths) command += ' ' + shell_word(path);
  return '`' + escape_controls(command) + '`';
}

// A line for each, and then what to do about them.
std::string list_refusals(const InitRequest& request, const Report& report,
                          std::string_view cause) {
  std::string text;
  std::size_t count = 0;
  for (const FileReport& file : report.files) {
    for (const Finding& finding : file.findings) {
      if (finding.decision != Decision::refused) continue;
      ++count;
      const std::string cell = finding.cell == 0 ? "" : ":cell " + std::to_string(finding.cell);
      text += describe(Place{file.path + cell, finding.line}) + ": " +
              std::string(name_of(finding.rule)) + ": " + escape_controls(finding.message) + '\n';
    }
  }
  if (count == 0) return text;
  return text + fmt::format(fmt::runtime(cause), counted(count, "finding")) +
         " To accept what is there today, run " + check_command(request, true) + ".\n";
}

int init_from_ruff(const InitRequest& request) {
  const fs::path folder = fs::absolute(request.output).parent_path();
  const Conversion conversion = convert_ruff(request.ruff_file.value_or(""), folder);
  write_policy(request, conversion.settings, "# Converted from ruff's banned-api.\n");
  std::string text;
  for (const std::string& loss : conversion.losses) text += escape_controls(loss) + '\n';
  // The policy's paths start at its own folder.
  if (fs::equivalent(folder, ".")) {
    ProjectPolicy policy(make_policy("new", conversion.settings));
    text +=
        list_refusals(request, scan_paths({"."}, std::nullopt, policy),
                      "A check refuses the {} above: it reads no `# noqa`, and finds more than "
                      "ruff does. One line is allowed by `# importgate: allow NAME -- reason`.");
  }
  tell(request, text + summary_of(request, conversion.settings));
  return conversion.losses.empty() ? 0 : kFailedStatus;
}

int init_from_code(const InitRequest& request) {
  if (std::ranges::count(request.paths, "-") != 0) {
    throw PolicyError("init scans more than once, so it needs files or folders, not `-`");
  }
  const Survey survey =
      survey_code(request.paths.empty() ? std::vector<std::string>{"."} : request.paths);
  if (survey.report.files.empty())
    throw PolicyError("there is no Python or JavaScript here to make a policy from");
  write_policy(
      request, survey.settings,
      "# What the code used when `importgate policy init` scanned it. Remove what it should "
      "not use.\n");

  const std::string left = list_refusals(request, survey.report, "No list can allow the {} above.");
  const std::string outcome = "With it, " + check_command(request, false) + " passes " +
                              counted(survey.report.files.size(), "file") + ".\n";
  tell(request, left + summary_of(request, survey.settings) + (left.empty() ? outcome : ""));
  return left.empty() ? 0 : kFailedStatus;
}

}  // namespace

int init_policy(const InitRequest& request) {
  check_output(request);
  return request.ruff_file ? init_from_ruff(request) : init_from_code(request);
}

}  // namespace importgate::lint
