// What a fixture cannot show: how JavaScript's bytes are read, local files, and limits.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <string>

#include "analyzer/check.h"
#include "analyzer/policy/load.h"

namespace importgate {
namespace {

using namespace std::string_literals;

FileReport check(std::string_view source, const std::string& path = "a.js",
                 const CheckContext& context = {}) {
  return check_source(path, source, Language::javascript,
                      parse_policy(R"({"mode": "denylist", "javascript": {"deny": ["fs"]}})"),
                      context);
}

// The rule of the first refusal, or "allowed".
std::string outcome(const FileReport& report) {
  const auto refusal = std::ranges::find(report.findings, Decision::refused, &Finding::decision);
  return refusal == report.findings.end() ? "allowed" : std::string(name_of(refusal->rule));
}

void expect_all(std::string_view wanted, std::initializer_list<std::string> sources) {
  for (const std::string& source : sources) {
    EXPECT_EQ(outcome(check(source)), wanted) << source.substr(0, 100);
  }
}

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST(JavaScriptText, IsWhatNodeIsGiven) {
  EXPECT_EQ(check("\uFEFF#!/bin/node\r\n`a\rb`").text, "#!/bin/node\n`a\nb`");
}

TEST(JavaScriptText, PositionsCountCharacters) {
  const Finding finding = check("\r\n'é'; require('fs')").findings.at(0);
  EXPECT_EQ(std::tuple(finding.line, finding.column, finding.end_column), std::tuple(2U, 14U, 18U));
}

TEST(JavaScriptText, NoImportHidesInWhatLooksLikeText) {
  expect_all("denylisted", {
                               "// a\rrequire('fs')",
                               "// a\u2028require('fs')",
                               "#!a\u2029require('fs')",
                               "a <!-- /*\nrequire('fs') // */",
                               "a\n/* */ --> `\nrequire('fs') // `",
                               "a --> require('fs')",
                               "a <<!--b, require('fs')",
                               "a / require('fs') / b",
                               "a++ / require('fs') / b",
                               "a.return / require('fs') / b",
                               "(a) / require('fs') / b",
                               "1. / require('fs') / b",
                               "if (a) /'/; require('fs') // '",
                               "{} /'/; require('fs') // '",
                               "/[/']/; require('fs') // '",
                               "for (a of /'/) require('fs') // '",
                               "`${`}`}${require('fs')}`",
                               "'\\\\'; require('fs')",
                               "require('f\\\ns')",
                               "\u00A0require\uFEFF('fs')",
                               "await (require)('fs')",
                               "export {a}\nfrom\n'fs'",
                               "export\n{a} from 'fs'",
                               "import 'fs' assert {type: 'a'}",
                           });
}

TEST(JavaScriptText, TextIsNoImport) {
  expect_all("allowed",
             {"/require('fs')/", "`require('fs') \\${require('fs')}`", "a <!-- require('fs')",
              "--> require('fs')", "/* \n */ --> require('fs')", "'\u2028require(\"fs\")'"});
}

TEST(JavaScriptText, ValidCodeThatTheGrammarRejectsIsRead) {
  expect_all("allowed", {"a\nin_b = 1", "let a\n[a] = b", "import 'a'\n(b)", "using = 1",
                         "tag`\\u`", "export {a as null}; import {if as b} from 'c'",
                         "a /* \n */ b", "/a/V", "let \U0001D465 = '\\ud835'", "a?.5:1",
                         "a = () => {b: 1}", "if (a) {b: c()}", "return", ""});
}

TEST(JavaScriptText, WhatCanBeReadInTwoWaysIsInvalid) {
  expect_all("syntax",
             {"await /require('fs')/a", "yield /require('fs')/a", "a = {}\n/require('fs')/a",
              "a = function () {} /require('fs')/a", "var await = f", "if (a) let\nrequire = b",
              "import 'a'; b <!--c, require('fs')"});
  EXPECT_EQ(outcome(check("a <!--b, import('fs')", "a.mjs")), "syntax");
}

TEST(JavaScriptText, ABlockIsNeverTakenForAnObject) {
  EXPECT_NE(outcome(check("const a = 'fs'; { require(a)\n{} }")), "allowed");
}

TEST(JavaScriptText, OtherLanguagesAreInvalid) {
  for (const char* for_a_bundler : {"a = <b>c</b>", "{} <b/>", "@a class B {}"}) {
    EXPECT_EQ(outcome(check(for_a_bundler)), "allowed");
    EXPECT_EQ(outcome(check(for_a_bundler, "a.js", {.purpose = Purpose::run})), "syntax");
  }
  expect_all("syntax", {"let a: number", "'a", "`${a", "/a", "/* a", "(]", "a\\x41", "a b", "# a",
                        "a =", "“a”"});
  expect_all("encoding", {"'\xFF'", "a\0"s, "\xFF\xFE"s});
}

TEST(TypeScriptText, OnlyRealTokensCountTowardsTheLimit) {
  EXPECT_EQ(outcome(check("const a = '" + repeated("a,", 1'100'000) + "'", "a.ts")), "allowed");
  EXPECT_EQ(outcome(check(repeated(";", 2'000'001), "a.ts")), "too-complex");
}

std::string run_outcome(std::string_view specifier,
                        const std::set<std::string, std::less<>>& files) {
  const CheckContext context{.purpose = Purpose::run,
                             .package = "src",
                             .is_local =
                                 [&](std::string_view path) {
                                   return files.contains(path) &&
                                          language_of(path) == Language::javascript;
                                 },
                             .exists = [&](std::string_view path) { return files.contains(path); }};
  return outcome(check(fmt::format("require('{}')", specifier), "src/main.js", context));
}

TEST(JavaScriptLocalFiles, ScannedSourceAndDataPass) {
  EXPECT_EQ(run_outcome("./a.mjs", {"src/a.mjs"}), "allowed");
  EXPECT_EQ(run_outcome("./a", {"src/a.js", "src/a.node"}), "allowed");
  EXPECT_EQ(run_outcome("../b/./a", {"b/a.json"}), "allowed");
  EXPECT_EQ(run_outcome("..", {"index.js"}), "allowed");
  EXPECT_EQ(run_outcome("./a/", {"src/a", "src/a/index.js"}), "allowed");
}

TEST(JavaScriptLocalFiles, NothingElseCanBeReached) {
  constexpr std::string_view kRefused = "unscanned-module";
  EXPECT_EQ(run_outcome("./a", {}), kRefused);
  EXPECT_EQ(run_outcome("./a.txt", {"src/a.txt"}), kRefused);
  EXPECT_EQ(run_outcome("./.json", {"src/.json"}), kRefused);
  EXPECT_EQ(run_outcome("./a", {"src/a", "src/a.js"}), kRefused);
  EXPECT_EQ(run_outcome("./a", {"src/a.node", "src/a/index.js"}), kRefused);
  EXPECT_EQ(run_outcome("./a", {"src/a/package.json", "src/a/index.js"}), kRefused);
  EXPECT_EQ(run_outcome("./a?.js", {"src/a", "src/a?.js"}), kRefused);
  EXPECT_EQ(run_outcome("../../a.js", {"a.js"}), kRefused);
}

TEST(JavaScriptLocalFiles, InputsCannotStandInForAPackage) {
  EXPECT_EQ(run_outcome("tool", {}), "allowed");
  EXPECT_EQ(run_outcome("path", {"package.json", "node_modules/"}), "allowed");
  EXPECT_EQ(run_outcome("path/a", {"node_modules/"}), "unscanned-module");
  EXPECT_EQ(run_outcome("#a", {"src/package.json"}), "unscanned-module");
}

TEST(JavaScriptLimits, LongChainsAreScannedToTheEnd) {
  constexpr std::size_t kLength = 50'000;
  std::string aliases = "const a0 = require;";
  for (std::size_t i = 0; i < kLength; ++i) aliases += fmt::format("const a{} = a{};", i + 1, i);
  expect_all("denylisted",
             {"require('fs')" + repeated(".a", kLength), repeated("!", kLength) + "require('fs')",
              "require('fs'" + repeated(" + ''", kLength) + ")",
              repeated("if (a) {} else ", kLength) + "require('fs')",
              aliases + fmt::format("a{}('fs')", kLength)});
}

TEST(JavaScriptLimits, PastThemAScriptIsInvalid) {
  expect_all("too-complex", {repeated("(", 2001), repeated(";", 2'000'001),
                             repeated("a => ", 300) + "a", repeated("var a\n(b)\n", 500)});
  EXPECT_EQ(outcome(check(repeated("        ", 1 << 20) + "a")), "too-large");
}

TEST(JavaScriptLimits, PastThemAValueIsUnknown) {
  std::string doubling = "const a0 = 'aa';";
  for (int i = 0; i < 40; ++i) doubling += fmt::format("const a{} = a{} + a{};", i + 1, i, i);
  EXPECT_EQ(outcome(check(doubling + "require(a40)")), "computed-import");
  EXPECT_EQ(outcome(check("const a = 'eval(a)'; eval(a)")), "exec");
}

}  // namespace
}  // namespace importgate
