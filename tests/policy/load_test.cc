#include "analyzer/policy/load.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <map>

namespace importgate {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

using Files = std::map<std::string, std::string>;

Policy load(const std::string& name, const Files& files, const PolicyFlags& flags = {}) {
  return load_policy(
      name,
      [&](const std::string& path) {
        const auto file = files.find(std::filesystem::path(path).lexically_normal());
        if (file == files.end()) throw PolicyError("cannot read " + path);
        return file->second;
      },
      flags);
}

std::string error_of(const std::string& name, const Files& files, const PolicyFlags& flags = {}) {
  try {
    load(name, files, flags);
  } catch (const PolicyError& error) {
    return error.what();
  }
  return "it loaded";
}

std::string error_of(const std::string& text) {
  return error_of("p", {{"p", text}});
}

struct Fault {
  std::string text;
  int line;
  std::string message;
};

void expect_faults(std::initializer_list<Fault> faults) {
  for (const Fault& fault : faults) {
    EXPECT_THAT(error_of(fault.text), AllOf(StartsWith("p:" + std::to_string(fault.line) + ": "),
                                            HasSubstr(fault.message)))
        << fault.text.substr(0, 80);
  }
}

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit & 0xff);
    bytes += static_cast<char>(big_endian ? unit & 0xff : unit >> 8);
  }
  return bytes;
}

std::string repeated(std::string_view piece, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += piece;
  return text;
}

TEST(Load, AnEmptyPolicyAllowsNothing) {
  for (const char* text : {"", "{}"}) {
    const Policy policy = parse_policy(text);
    EXPECT_EQ(policy.mode(Language::python), Mode::allowlist);
    EXPECT_FALSE(policy.match(Language::python, "math").allowed);
    EXPECT_EQ(policy.computed(), Handling::resolve);
    EXPECT_EQ(policy.exec(), Handling::resolve);
    EXPECT_TRUE(policy.guard());
    EXPECT_FALSE(policy.shell());
    EXPECT_FALSE(policy.ignores_type_checking_blocks());
  }
}

TEST(Load, ReadsFilesAsPeopleSaveThem) {
  for (const std::string& text : std::initializer_list<std::string>{
           "\xef\xbb\xbf# note\r\nallow = [\r\n'é',\r\n]\r\n", "# note\rallow = ['é']\r",
           "\xef\xbb\xbf\r\n{\"allow\": [\"\\u00e9\",],}\r\n\r\n",
           "// note\n/* a\n b */ {\"allow\": // why\r[\"é\"] /* c */\n} // end",
           "{\"allow\"\n:\n[\n\"é\"\n,\n]\n,\n\"version\":\n1\n}\n/* a\n*/\n",
           utf16(u"\ufeff# \U0001F600\r\nallow = ['é']", false),
           utf16(u"\ufeff{\"allow\": [\"é\"]}", true)}) {
    EXPECT_THAT(parse_policy(text).allowed_entries(Language::python), ElementsAre("é")) << text;
  }
}

TEST(Load, NamesTheLineAndTheNearestSpelling) {
  expect_faults({
      {"\nalow = []", 2, "unknown key `alow`; did you mean `allow`?"},
      {"{\n\n\"Deny\":\n[]}", 3, "did you mean `deny`?"},
      {"deny-effects = []", 1, "did you mean `deny_effects`?"},
      {"denylist = []", 1, "did you mean `deny`?"},
      {"zzz = 1", 1, "expected one of `version`, `extends`"},
      {"mode = 'allow-list'", 1, "did you mean `allowlist`?"},
      {"exec = 'rejcet'", 1, "did you mean `reject`?"},
      {"type_checking = 'no'", 1, "expected one of `check`, `ignore`"},
      {"deny_effects = [\n'network',\n'file_write']", 3, "did you mean `file-write`?"},
      {"[javascript]\ndney = []", 2, "did you mean `deny`?"},
      {"[[overrides]]\npath = ['a']", 2, "did you mean `paths`?"},
      {"extends = 'standrad'", 1, "did you mean `standard`?"},
  });
}

TEST(Load, RejectsWrongTypesAndPlaces) {
  expect_faults({
      {"deny = 'os'", 1, "`deny` must be a list, not a string"},
      {"{\"deny\": null}", 1, "`deny` must be a list, not null"},
      {"deny = [\n['os']]", 2, "each item of `deny` must be a string"},
      {"guard = 'false'", 1, "must be true or false"},
      {"extends = ['standard']", 1, "must be a string"},
      {"version = 2\nnew_key = 1", 1, "only version 1"},
      {"version = 1.0", 1, "not a number with a point"},
      {"```toml\nallow = []\n```", 1, "Markdown fence"},
      {"version = '1'", 1, "whole number"},
      {"[overrides]\npaths = ['a']", 1, "[[overrides]]"},
      {"[[overrides]]\ndeny = ['a']", 1, "needs `paths`"},
      {"[reasons]\ndeny = ['os']", 2, "belongs at the top level"},
      {"[reasons]\nexec = 'reject'", 2, "belongs at the top level"},
      {"[javascript]\nexec = 'reject'", 2, "belongs at the top level"},
      {"[reasons]\nos = 1", 2, "must be a string"},
      {"[tool.importgate]\ndeny = []", 1, "pyproject.toml"},
  });
  EXPECT_THAT(error_of("p.json", {{"p.json", "[]"}}), HasSubstr("must be a table"));
}

TEST(Load, NeverDropsPartOfAFile) {
  expect_faults({
      {"{\"deny\": [\"os\"],\n\"deny\": []}", 2, "comes twice"},
      {"{\"javascript\": {\"deny\": [\"fs\"], \"d\\u0065ny\": []}}", 1, "comes twice"},
      {"deny = ['os']\ndeny = []", 2, "not valid TOML"},
      {"{}\n{\"deny\": [\"os\"]}\n\n", 2, "not valid JSON"},
      {"{\"deny\": /[]}", 1, "not valid JSON"},
      {"{} x", 1, "not valid JSON"},
      {"{}\n/* \"deny\": []", 2, "not valid JSON"},
      {"{\"deny\": [\n\"os\"", 2, "cut short"},
      {"{\"deny\": [\n'os']}", 2, "not valid JSON"},
      {"// nothing\n", 1, "not valid JSON"},
  });
}

TEST(Load, RejectsEntriesThatWouldDenyNothing) {
  for (const std::string entry : {"", " ", "os, sys", "import os", "os.", ".os", "os..path", "os*",
                                  "*.os", "os.*.x", "os/path", "os\u200b", "scikit-learn",
                                  "requests>=2", "@stdlb", "re:", "re:(", "re:a(?=b)", "RE:os"}) {
    EXPECT_THAT(error_of("deny = ['a',\n'" + entry + "']"),
                AllOf(StartsWith("p:2: "), HasSubstr("in `deny`")))
        << entry;
    EXPECT_THAT(error_of("none", {}, {.deny = {entry}}), HasSubstr("in --deny")) << entry;
  }
  for (const std::string entry : {"@scope", "fs/", "node:", "f s"}) {
    EXPECT_THAT(error_of("javascript.deny = ['" + entry + "']"), HasSubstr("in `deny`")) << entry;
  }
}

TEST(Load, APackagesNameInAnAllowListAllowsNoModule) {
  const Policy policy = parse_policy("allow = ['scikit-learn']");
  EXPECT_FALSE(policy.match(Language::python, "sklearn").allowed);
  EXPECT_FALSE(policy.match(Language::python, "scikit_learn").allowed);
}

TEST(Load, RejectsPathsThatWouldMatchNothing) {
  for (const std::string glob : {"", "!a", "a\\b", "*.{py,pyi}", "../a", "a[", "[z-a]"}) {
    EXPECT_THAT(error_of("exclude = ['" + glob + "']"), HasSubstr("in `exclude`")) << glob;
  }
}

TEST(Load, RejectsBinaryHugeAndDeepFiles) {
  expect_faults({
      {"\n# caf\xe9", 2, "not UTF-8"},
      {utf16(u"allow = []", false), 1, "not UTF-8"},
      {"\xff\xfe#", 1, "cut short"},
      {std::string(kMaxPolicyBytes + 1, ' '), 1, "at most"},
      {"allow = " + repeated("[", 100'000), 1, "not valid TOML"},
      {"allow = " + repeated("[", 100) + repeated("]", 100), 1, "nested too deeply"},
      {"{\"allow\": " + repeated("[", 100'000), 1, "not valid JSON"},
      {"\na" + repeated(" . 'a'.b", 100'000) + " = 1", 2, "components"},
  });
}

TEST(Load, ErrorsCannotDriveATerminal) {
  EXPECT_THAT(error_of("a\x1b[2J", {{"a\x1b[2J", R"({"\u001b[2J\u202e\n": 1})"}}),
              AllOf(HasSubstr(R"(`\x1b[2J\u202e\n`)"), Not(HasSubstr("\x1b"))));
}

TEST(Load, ListsAddUpAndOtherKeysReplace) {
  const Policy policy = load(
      "team/top.json",
      {{"team/top.json",
        R"({"extends": "../shared/mid.toml", "exec": "ignore", "allow": ["c"], "deny_effects": ["native"], "exclude": ["y"]})"},
       {"shared/mid.toml", "extends = 'low.toml'\nallow = ['b']\nguard = false"},
       {"shared/low.toml",
        "extends = 'calculator'\nexec = 'reject'\ncomputed = 'reject'\ndeny_effects = "
        "['process']\nexclude = ['x']"}});
  EXPECT_EQ(policy.name(), "team/top.json");
  EXPECT_THAT(policy.allowed_entries(Language::python),
              ElementsAre("b", "c", "json", "math", "statistics"));
  EXPECT_EQ(policy.exec(), Handling::ignore);
  EXPECT_EQ(policy.computed(), Handling::reject);
  EXPECT_FALSE(policy.guard());
  EXPECT_TRUE(policy.denies(Effect::process) && policy.denies(Effect::native));
  EXPECT_FALSE(policy.denies(Effect::network));
  EXPECT_TRUE(policy.excludes("x") && policy.excludes("y"));
}

TEST(Load, FaultsOfExtendsNameTheFileAtFault) {
  EXPECT_THAT(
      error_of("a.toml", {{"a.toml", "extends = 'b.toml'"}, {"b.toml", "extends = './a.toml'"}}),
      StartsWith("b.toml:1: `extends` makes a cycle"));
  EXPECT_THAT(error_of("a.toml", {{"a.toml", "\nextends = 'b.toml'"}}),
              StartsWith("a.toml:2: `extends`: cannot read b.toml"));
  EXPECT_THAT(error_of("a.toml", {{"a.toml", "extends = 'b.toml'"}, {"b.toml", "mode = 1"}}),
              StartsWith("b.toml:1: "));
  EXPECT_THROW(load_policy("a.toml", [](const std::string&) { return "extends = 'link/a.toml'"; }),
               PolicyError);
}

TEST(Load, WithoutAReaderOnlyBuiltInsLoad) {
  EXPECT_TRUE(parse_policy("extends = 'calculator'").match(Language::python, "math").allowed);
  EXPECT_THROW(parse_policy("extends = 'other.toml'"), PolicyError);
  EXPECT_THROW(load_policy("other.toml"), PolicyError);
}

TEST(Load, ReadsOnlyItsOwnTableOfAPyproject) {
  const std::string text = "[project]\nname = 'x'\n[tool.importgate]\nallow = ['a']\n";
  EXPECT_THAT(
      load("x/pyproject.toml", {{"x/pyproject.toml", text}}).allowed_entries(Language::python),
      ElementsAre("a"));
  EXPECT_THAT(error_of("pyproject.toml", {{"pyproject.toml", text + "denny = []"}}),
              StartsWith("pyproject.toml:5: unknown key"));
  EXPECT_THAT(error_of("pyproject.toml", {{"pyproject.toml", "[project]"}}),
              HasSubstr("no [tool.importgate]"));

  EXPECT_TRUE(pyproject_has_policy(text, "p"));
  EXPECT_FALSE(pyproject_has_policy("[project]\ndependencies = ['importgate']", "p"));
  EXPECT_FALSE(pyproject_has_policy("[broken", "p"));
  EXPECT_THROW(pyproject_has_policy("[tool.importgate", "p"), PolicyError);
}

}  // namespace
}  // namespace importgate
