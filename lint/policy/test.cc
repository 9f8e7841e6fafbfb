#include <algorithm>
#include <filesystem>

#include "analyzer/policy/spelling.h"
#include "analyzer/report/safe_text.h"
#include "analyzer/source/source_text.h"
#include "lint/output.h"
#include "lint/policy/chosen.h"
#include "lint/policy/expectations.h"
#include "lint/policy/writer.h"
#include "lint/project/scan.h"
#include "lint/project/source_files.h"
#include "lint/read_file.h"

namespace importgate::lint {
namespace {

namespace fs = std::filesystem;

struct Failure {
  Place place;
  std::string message;
};

// A comment or baseline that hides a refusal from `check` does not change what the policy says.
bool is_refusal(const Finding& finding) {
  return finding.decision == Decision::refused || finding.suppression.has_value();
}

bool answers_to(const Finding& finding, const std::string& name) {
  return finding.name == name || name_of(finding.rule) == name;
}

std::string label_of(const Finding& finding) {
  return backticked(subject_of(finding)) + " (" + finding.message + ")";
}

// How what was found on one line differs from what it states.
std::vector<std::string> mismatches(const Expectation& expected,
                                    const std::vector<const Finding*>& found) {
  std::vector<std::string> messages;
  for (const std::string& name : expected.names) {
    if (std::ranges::none_of(found, [&](const Finding* finding) {
          return answers_to(*finding, name) && is_refusal(*finding) == expected.refused;
        })) {
      messages.push_back("expected " + backticked(name) + " to be " +
                         (expected.refused ? "refused" : "imported and allowed") +
                         " here, and it is not");
    }
  }
  bool any_refused = false;
  for (const Finding* finding : found) {
    if (!is_refusal(*finding)) continue;
    any_refused = true;
    const bool named = std::ranges::any_of(
        expected.names, [&](const std::string& name) { return answers_to(*finding, name); });
    if (!expected.refused || (!named && !expected.names.empty()))
      messages.push_back("unexpected refusal of " + label_of(*finding));
  }
  if (expected.refused && expected.names.empty() && !any_refused)
    messages.emplace_back("expected a refusal here, and there is none");
  return messages;
}

std::vector<Expectation> expectations_in(const FileReport& file) {
  const std::string bytes = read_script(file.path);
  const FrontEnd& front_end = front_end_for(file.language, file.path);
  const Decoded decoded = front_end.decode_file(bytes);
  const auto* source = std::get_if<SourceText>(&decoded);
  if (source == nullptr) return {};
  return read_expectations(front_end, *source);
}

// Gives the number of expectations.
std::size_t test_file(const FileReport& file, std::vector<Failure>& failures) {
  const auto fail = [&](std::size_t line, std::string message) {
    failures.push_back({{file.path, line}, std::move(message)});
  };
  if (file.verdict == Verdict::invalid) {
    for (const Finding& finding : file.findings)
      fail(finding.line, "it cannot be scanned: " + finding.message);
    return 0;
  }
  if (file.path.ends_with(".ipynb")) {
    fail(0, "a notebook cannot be an example; write a script");
    return 0;
  }
  const std::vector<Expectation> expectations = expectations_in(file);
  if (expectations.empty())
    fail(0, "it expects nothing; end a line with a comment such as `refused: os` or `allowed`");

  std::map<std::uint32_t, std::pair<Expectation, std::vector<const Finding*>>> lines;
  for (const Finding& finding : file.findings) lines[finding.line].second.push_back(&finding);
  for (const Expectation& expectation : expectations) {
    Expectation& slot = lines[expectation.line].first;
    slot = slot.line == 0
               ? expectation
               : Expectation{.line = slot.line,
                             .fault = "a line has one expectation; list its names with commas"};
  }
  for (const auto& [line, content] : lines) {
    const auto& [expected, found] = content;
    for (std::string& message :
         expected.fault.empty() ? mismatches(expected, found) : std::vector{expected.fault})
      fail(line, std::move(message));
  }
  return expectations.size();
}

bool names_a_policy(const std::string& word) {
  return word.ends_with(".toml") || word.ends_with(".json") ||
         (is_built_in_policy(word) && !fs::exists(word));
}

// `check` may well exclude the examples' folder, so they are listed first and then named one by
// one.
Report scan_examples(const PolicyRequest& request, const std::vector<std::string>& paths) {
  ProjectPolicy policy(request.options, paths);
  std::vector<std::string> files;
  const ProjectPolicy unrestricted(load_policy("none"));
  for (const std::string& path : paths) {
    FilterSettings settings{.policy = unrestricted, .use_gitignore = false};
    const SourceFiles found = find_source_files({path}, request.language, settings);
    if (found.files.empty())
      throw PolicyError("there are no Python or JavaScript examples in " + backticked(path));
    for (const SourceFile& file : found.files) files.push_back(file.path);
  }
  return scan_paths(files, request.language, policy,
                    {.use_cache = false, .files_are_modules = false});
}

}  // namespace

int test_policy(PolicyRequest request, std::vector<std::string> paths) {
  if (!request.options.policy && names_a_policy(paths.front())) {
    request.options.policy = paths.front();
    paths.erase(paths.begin());
  }
  if (paths.empty()) throw PolicyError("name the files or folders that hold the examples");
  for (const std::string& path : paths) {
    if (path == "-" || fs::is_fifo(path))
      throw PolicyError("examples must be files or folders, not a pipe");
  }
  const Report report = scan_examples(request, paths);

  std::vector<Failure> failures;
  std::size_t expectations = 0;
  for (const FileReport& file : report.files) expectations += test_file(file, failures);
  std::string text;
  Value list = list_value({});
  for (const Failure& failure : failures) {
    text += describe(failure.place) + ": " + escape_controls(failure.message) + '\n';
    list.items.push_back(
        table_value({{"file", text_value(failure.place.file)},
                     {"line", failure.place.line == 0 ? Value() : number_value(failure.place.line)},
                     {"message", text_value(failure.message)}}));
  }
  text += counted(expectations, "expectation") + " in " + counted(report.files.size(), "file") +
          ": " + counted(failures.size(), "failure") + ".\n";
  write_stdout(!request.json ? text
                             : write_json(table_value({{"version", number_value(1)},
                                                       {"expectations", number_value(expectations)},
                                                       {"failures", std::move(list)}})));
  return failures.empty() ? 0 : kFailedStatus;
}

}  // namespace importgate::lint
