// Checks each case in fixtures/ against the expectations written in it.
//
//   # case: what it shows      starts a case, which is a script of its own
//   # policy: {...}            a JSON policy, for this case and those after it
//   code  # refused: os, exec  the findings refused on this line, by name or by rule
//   code  # skipped: ...       the same for skipped findings
//   code  # allowed: ...       the same for allowed findings, where the line says so
//   code  # effects: ...       the effects on this line, in files whose name starts with "effects"
//
// Any other refused or skipped finding fails the case. In JavaScript, `//` stands for `#`.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <vector>

#include "analyzer/check.h"
#include "analyzer/policy/load.h"
#include "analyzer/words.h"

namespace importgate {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

struct Case {
  fs::path path;
  std::string title;
  std::string policy;
  std::vector<std::string> lines;
};

std::string comment_in(const fs::path& path) {
  return language_of(path.native()) == Language::python ? "# " : "// ";
}

std::vector<Case> read_cases(const fs::path& path) {
  const std::string case_marker = comment_in(path) + "case: ";
  const std::string policy_marker = comment_in(path) + "policy: ";
  std::vector<Case> cases;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(case_marker)) {
      cases.push_back(
          {path, line.substr(case_marker.size()), cases.empty() ? "" : cases.back().policy});
    } else if (line.starts_with(policy_marker)) {
      cases.at(cases.size() - 1).policy = line.substr(policy_marker.size());
    } else {
      cases.at(cases.size() - 1).lines.push_back(line);
    }
  }
  return cases;
}

Words expected(const std::string& comment, std::string_view line, std::string_view label) {
  const std::string marker = comment + std::string(label) + ": ";
  const std::size_t start = line.find(marker);
  if (start == std::string_view::npos) return {};
  line.remove_prefix(start + marker.size());
  Words words;
  for (const std::string_view word : split(line.substr(0, line.find("  " + comment)))) {
    words.emplace_back(word.substr(0, word.find(',')));
  }
  return words;
}

// Each finding goes by its name if the lists decided it, and otherwise by its rule.
Words found(const FileReport& report, std::size_t line, Decision decision) {
  Words words;
  for (const Finding& finding : report.findings) {
    if (finding.line != line || finding.decision != decision) continue;
    const bool by_name =
        info_of(finding.rule).kind == RuleKind::list || decision == Decision::allowed;
    words.emplace_back(by_name ? subject_of(finding) : name_of(finding.rule));
  }
  return words;
}

Words effects_on(const FileReport& report, std::size_t line) {
  Words words;
  for (const EffectSite& site : report.effects) {
    if (site.line == line) words.emplace_back(name_of(site.effect));
  }
  return words;
}

std::string source_of(const Case& test) {
  std::string source;
  for (const std::string& line : test.lines) source += line + "\n";
  return source;
}

FileReport report_on(const Case& test, const CheckContext& context = {}) {
  return check_source(test.path.filename(), source_of(test),
                      language_of(test.path.native()).value(), parse_policy(test.policy), context);
}

void check_case(const Case& test, bool with_effects, const CheckContext& context = {}) {
  const std::string source = source_of(test);
  const FileReport report = report_on(test, context);
  const std::string comment = comment_in(test.path);
  const bool refused = source.find(comment + "refused: ") != std::string::npos;
  EXPECT_EQ(name_of(report.verdict), refused ? "refused" : "allowed") << test.title;

  for (std::size_t number = 1; number <= test.lines.size(); ++number) {
    const std::string& line = test.lines[number - 1];
    for (const Decision decision : {Decision::refused, Decision::skipped, Decision::allowed}) {
      const Words wanted = expected(comment, line, name_of(decision));
      if (decision == Decision::allowed && wanted.empty()) continue;
      EXPECT_THAT(found(report, number, decision), testing::UnorderedElementsAreArray(wanted))
          << name_of(decision) << " in '" << test.title << "': " << line;
    }
    if (!with_effects) continue;
    EXPECT_THAT(effects_on(report, number),
                testing::UnorderedElementsAreArray(expected(comment, line, "effects")))
        << "effects in '" << test.title << "': " << line;
  }
}

const fs::path& fixture_folder() {
  static const fs::path folder = fs::path(IMPORTGATE_ROOT) / "tests/analyzer/fixtures";
  return folder;
}

std::vector<std::string> fixture_names(Language language) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(fixture_folder())) {
    if (language_of(entry.path().native()) == language) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

class Fixture : public testing::TestWithParam<std::string> {};

TEST_P(Fixture, MeetsItsExpectations) {
  const std::vector<Case> cases = read_cases(fixture_folder() / GetParam());
  ASSERT_FALSE(cases.empty());
  for (const Case& test : cases) check_case(test, GetParam().starts_with("effects"));
}

std::string test_name(const testing::TestParamInfo<std::string>& fixture) {
  return fs::path(fixture.param).stem();
}

INSTANTIATE_TEST_SUITE_P(Python, Fixture, testing::ValuesIn(fixture_names(Language::python)),
                         test_name);
INSTANTIATE_TEST_SUITE_P(JavaScript, Fixture,
                         testing::ValuesIn(fixture_names(Language::javascript)), test_name);

// docs/reference/rules.md, whose examples are cases that start at their policy.
struct RulesPage {
  std::vector<Case> examples;
  std::set<std::string> rules;  // those in its first table
};

RulesPage read_rules_page() {
  RulesPage page;
  std::ifstream file(fs::path(IMPORTGATE_ROOT) / "docs/reference/rules.md");
  std::string heading;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("## ")) heading = line;
    if (heading.empty() && line.starts_with("| [`")) {
      const auto pieces = split(std::string_view(line).substr(0, line.find(']')), '`');
      for (std::size_t i = 1; i < pieces.size(); i += 2) page.rules.emplace(pieces[i]);
    }
    if (line != "```python" && line != "```js") continue;
    Case& example = page.examples.emplace_back(Case{line == "```js" ? "a.js" : "a.py", heading});
    std::getline(file, line);
    example.policy = line.substr(line.find('{'));
    while (std::getline(file, line) && line != "```") example.lines.push_back(line);
  }
  return page;
}

CheckContext project_with_helpers() {
  CheckContext context;
  context.purpose = Purpose::lint;
  context.is_local = [](std::string_view name) { return name == "helpers"; };
  return context;
}

void add_rules(const FileReport& report, std::set<std::string>& rules) {
  for (const Finding& finding : report.findings) rules.emplace(name_of(finding.rule));
}

TEST(RulesPage, EachExampleGivesWhatItSays) {
  const RulesPage page = read_rules_page();
  ASSERT_FALSE(page.examples.empty());
  for (const Case& example : page.examples) check_case(example, false, project_with_helpers());
}

TEST(RulesPage, EachRuleHasAnExample) {
  const RulesPage page = read_rules_page();
  std::set<std::string> shown{"unreadable"};  // only the command line reads files
  for (const Case& example : page.examples)
    add_rules(report_on(example, project_with_helpers()), shown);
  // The page describes these invalid scripts in words.
  for (const std::string& invalid :
       {std::string("def f(:"), std::string(4, '\0'), std::string(std::size_t{9} << 20, ' '),
        "import " + std::string(600, 'a')}) {
    add_rules(report_on({"a.py", "", "{}", {invalid}}), shown);
  }
  EXPECT_EQ(shown, page.rules);
}

TEST(RulesPage, ExplainsEveryRuleOfTheRegistryAndNoOther) {
  std::set<std::string> explained;
  std::ifstream file(fs::path(IMPORTGATE_ROOT) / "docs/reference/rules.md");
  bool in_table = false;  // whose first column is "Rule"
  for (std::string line; std::getline(file, line);) {
    in_table = line.starts_with("| Rule |") || (in_table && line.starts_with('|'));
    if (!in_table) continue;
    const auto pieces = split(std::string_view(line).substr(0, line.find(" |")), '`');
    for (std::size_t i = 1; i < pieces.size(); i += 2) explained.emplace(pieces[i]);
  }
  std::set<std::string> registered;
  for (const Rule rule : all_rules()) {
    const RuleInfo info = info_of(rule);
    EXPECT_TRUE(registered.emplace(info.name).second) << info.name;
    EXPECT_FALSE(info.summary.empty()) << info.name;
    EXPECT_EQ(info.help.empty(), info.kind == RuleKind::permission) << info.name;
  }
  EXPECT_EQ(explained, registered);
}

}  // namespace
}  // namespace importgate
