#include <gmock/gmock.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "analyzer/policy/load.h"

namespace importgate {
namespace {

using testing::ElementsAre;
using Names = std::initializer_list<std::string>;

constexpr Language kPython = Language::python;
constexpr Language kJavascript = Language::javascript;

void expect_verdicts(const Policy& policy, Names allowed, Names refused,
                     Language language = kPython) {
  for (const std::string& name : allowed) {
    EXPECT_TRUE(policy.match(language, name).allowed) << name.substr(0, 80);
  }
  for (const std::string& name : refused) {
    EXPECT_FALSE(policy.match(language, name).allowed) << name.substr(0, 80);
  }
}

Policy layered(const std::string& base, const std::string& top, const PolicyFlags& flags = {}) {
  return load_policy(
      "top.toml",
      [&](const std::string& path) {
        return path == "top.toml" ? "extends = 'base.toml'\n" + top : base;
      },
      flags);
}

TEST(Match, AnEntryCoversWholeComponents) {
  expect_verdicts(
      parse_policy("allow = ['os', 'xml.dom', 'pkg.*']"),
      {"os", "os.path.join", "xml.dom.minidom", "pkg", "pkg.a", "__future__.annotations"},
      {"ossify", "o", "OS", "xml", "xml.domino", "a.os", "", ".os"});
}

TEST(Match, TheLongestWinsInBothModes) {
  for (const std::string mode : {"allowlist", "denylist"}) {
    const Policy policy =
        parse_policy("mode = '" + mode + "'\nallow = ['a', 'a.b.c']\ndeny = ['a.b']");
    expect_verdicts(policy, {"a", "a.x", "a.b.c.d"}, {"a.b", "a.b.x"});
    EXPECT_EQ(policy.match(kPython, "a.b.x").entry, "a.b");
    EXPECT_EQ(policy.match(kPython, "other").allowed, mode == "denylist");
    EXPECT_EQ(policy.match(kPython, "other").entry, std::nullopt);
  }
}

TEST(Match, TiesGoToTheLaterLayerThenThePlainNameThenDeny) {
  expect_verdicts(parse_policy("allow = ['a', 're:b']\ndeny = ['a', 're:b']"), {}, {"a", "b"});
  expect_verdicts(parse_policy("allow = ['a']\ndeny = ['*']"), {"a"}, {"b"});
  expect_verdicts(layered("deny = ['a', 'b.c']", "allow = ['*']"), {"a", "b"}, {"b.c"});
  expect_verdicts(layered("", "allow = ['a']\ndeny = ['b']", {.allow = {"b"}, .deny = {"a"}}),
                  {"b"}, {"a"});
}

TEST(Match, TheStandardLibrarySpansVersionsAndPlatforms) {
  expect_verdicts(
      parse_policy("allow = ['@stdlib']"),
      {"collections.abc", "symbol", "distutils", "tomllib", "annotationlib", "profiling", "winreg"},
      {"numpy", "pip", "setuptools", "fs"});
}

TEST(Match, APatternMatchesAWholePrefixAndCountsAtItsShortest) {
  expect_verdicts(parse_policy(R"(allow = ['re:acme_\w+', 're:^x\.y$'])"),
                  {"acme_tools.io", "x.y.z"}, {"not_acme_tools", "acme_", "x.yz", "x"});
  expect_verdicts(parse_policy("allow = ['os.path']\ndeny = ['re:os.*']"), {"os.path.join"},
                  {"os.system"});
  expect_verdicts(parse_policy(R"(allow = ['*']
                                  deny = ['re:.*\.tests', 're:(?i)^OS\.system$', 're:(a|z)\.b\b'])"),
                  {"a.testsuite", "os.sep"}, {"p.q.r.tests.x", "os.system.x", "a.b", "z.b.c"});
}

TEST(Match, VeryLongNamesAreJudgedAndFailClosed) {
  std::string tail;
  for (int i = 0; i < 500'000; ++i) tail += ".x";
  const Policy policy = parse_policy(R"(allow = ['a', 'b', 're:c.*\.end']
                                        deny = ['re:b.*\.end']
                                        reasons = {b = 'no'})");
  expect_verdicts(policy, {"a" + tail}, {"b" + tail + ".end", "c" + tail, "posix" + tail});
}

TEST(Match, DenyingAModuleDeniesItsTwins) {
  expect_verdicts(
      parse_policy("mode = 'denylist'\ndeny = ['os', 'socket', 'io', 're:subproces.']"),
      {"_pickle", "_private"},
      {"posix", "nt.system", "posixpath", "_socket.socket", "_io", "_pyio", "_posixsubprocess"});
  const Policy part = parse_policy("mode = 'denylist'\ndeny = ['os.system', 'posixpath']");
  expect_verdicts(part, {"posix.getcwd", "os.path"}, {"posix.system", "nt.system"});
  EXPECT_TRUE(part.denies_part_of(kPython, "posix"));
}

TEST(Match, TwinsFollowTheirModuleButAreNotAllowedByIt) {
  expect_verdicts(parse_policy("allow = ['os']"), {}, {"posix"});
  expect_verdicts(parse_policy("allow = ['@stdlib', 'nt']\ndeny = ['os']"), {"nt"}, {"posix"});
  expect_verdicts(layered("mode = 'denylist'\ndeny = ['os']", "allow = ['os']"), {"posix"}, {});
}

TEST(Match, EntriesAreNormalisedAsPythonNamesAre) {
  expect_verdicts(parse_policy("mode = 'denylist'\ndeny = ['ｓocket', ' os ', 'cafe\u0301']"), {},
                  {"socket", "os", "caf\u00e9"});
}

TEST(Match, KnowsWhichModulesHaveAnAllowedPart) {
  const Policy policy = layered("allow = ['os.path.join', 'sys.exit']",
                                R"(deny = ['sys.exit']
                                   allow = ['re:xml\.(dom|sax)', 're:^http\..*', 're:.*_utils'])");
  for (const char* name : {"os", "os.path", "xml", "http"})
    EXPECT_TRUE(policy.allows_part_of(kPython, name)) << name;
  for (const char* name : {"os.path.join", "o", "sys", "subprocess"})
    EXPECT_FALSE(policy.allows_part_of(kPython, name)) << name;
}

TEST(Match, KnowsWhichModulesHaveADeniedPart) {
  const Policy policy =
      layered(R"(deny = ['a.b.c', 'lifted.x', 're:os\.exec\w*', 're:[a-z]+_dev', '*'])",
              "allow = ['lifted.x']");
  for (const char* name : {"a", "a.b", "os"})
    EXPECT_TRUE(policy.denies_part_of(kPython, name)) << name;
  for (const char* name : {"a.b.c", "lifted", "math", "os.path"})
    EXPECT_FALSE(policy.denies_part_of(kPython, name)) << name;
  EXPECT_TRUE(parse_policy(R"(deny = ['re:.*\.tests'])").denies_part_of(kPython, "math"));
}

TEST(Match, GroupsDoNotDenyByName) {
  const Policy policy = layered("deny = ['shop.store', 'old', 're:tmp_.*']", "deny = ['*']");
  for (const char* name : {"shop.store.db", "old", "tmp_a"})
    EXPECT_TRUE(policy.denies_by_name(kPython, name)) << name;
  EXPECT_FALSE(policy.denies_by_name(kPython, "shop.views"));
}

TEST(Match, ListsOnlyTheAllowEntriesInForce) {
  EXPECT_THAT(layered("allow = ['z', 'pkg.*', 'gone', '@stdlib']",
                      "allow = ['z']\ndeny = ['gone', '@stdlib']")
                  .allowed_entries(kPython),
              ElementsAre("pkg.*", "z"));
}

TEST(Match, GivesTheMostSpecificReason) {
  const Policy policy = parse_policy(R"(deny = ['re:tmp_\w+']
                                        allow = ['os.sep']
                                        [reasons]
                                        os = 'general'
                                        "os.system" = 'specific'
                                        http.client = 'dotted key'
                                        're:tmp_\w+' = 'pattern')");
  EXPECT_EQ(policy.match(kPython, "os.getcwd").reason, "general");
  EXPECT_EQ(policy.match(kPython, "os.system").reason, "specific");
  EXPECT_EQ(policy.match(kPython, "http.client.X").reason, "dotted key");
  EXPECT_EQ(policy.match(kPython, "tmp_a").reason, "pattern");
  EXPECT_EQ(policy.match(kPython, "ossify").reason, "");
  EXPECT_EQ(policy.match(kPython, "os.sep").reason, "");
}

TEST(Match, ModeNoneTurnsOffListsAndGuardButNotEffects) {
  const Policy policy =
      parse_policy("mode = 'none'\ndeny = ['os', 'a.b']\ndeny_effects = ['network']");
  expect_verdicts(policy, {"os"}, {});
  EXPECT_FALSE(policy.denies_part_of(kPython, "a"));
  EXPECT_FALSE(policy.denies_by_name(kPython, "os"));
  EXPECT_FALSE(policy.guard());
  EXPECT_TRUE(policy.denies(Effect::network));
}

TEST(Match, JavascriptHasItsOwnListsAndComponents) {
  const Policy policy = parse_policy(R"(allow = ['net']
                                        [javascript]
                                        allow = ['node:fs', '@a/b', '@all/*', 'lodash']
                                        deny = ['fs/promises', '@all/bad'])");
  expect_verdicts(policy, {"fs", "node:fs", "@a/b/c", "@all/x/y", "lodash/fp"},
                  {"net", "node:fs/promises", "@a/c", "@all/bad", "lodash.get"}, kJavascript);
  EXPECT_FALSE(policy.allows_part_of(kJavascript, "@a"));
  expect_verdicts(parse_policy("javascript = {allow = ['node:*'], deny = ['http']}"),
                  {"path/posix"}, {"express", "_http_client"}, kJavascript);
}

TEST(Match, JavascriptInheritsTheMode) {
  EXPECT_EQ(parse_policy("mode = 'denylist'").mode(kJavascript), Mode::denylist);
  const Policy own = parse_policy("javascript.mode = 'none'");
  EXPECT_EQ(own.mode(kJavascript), Mode::none);
  EXPECT_EQ(own.mode(kPython), Mode::allowlist);
}

TEST(Paths, ExcludeTakesGlobs) {
  const Policy policy = parse_policy(
      "exclude = ['build/', '*_pb2.py', 'docs/*.py', './top.py', 'a/**/v[0-9]', 'é?.py']");
  for (const char* path : {"build", "x/build/y.py", "x/a_pb2.py", "docs/conf.py", "top.py",
                           "a/v1/x.py", "a/b/c/v2", "éé.py", "build/\xff\n.py"}) {
    EXPECT_TRUE(policy.excludes(path)) << path;
  }
  for (const char* path :
       {"builder.py", "docs/x/conf.py", "x/docs/conf.py", "x/top.py", "a/vx", "topxpy"}) {
    EXPECT_FALSE(policy.excludes(path)) << path;
  }
}

TEST(Paths, OverridesComeAfterTheFileAndBeforeTheFlags) {
  const Policy policy = layered("", R"(deny = ['pytest']
                                       [[overrides]]
                                       paths = ['tests/**']
                                       allow = ['pytest', 'mock', 'socket']
                                       [[overrides]]
                                       paths = ['tests/unit']
                                       deny = ['socket'])",
                                {.deny = {"mock"}});
  expect_verdicts(policy.for_path("tests/a.py"), {"pytest", "socket"}, {"mock"});
  expect_verdicts(policy.for_path("tests/unit/a.py"), {"pytest"}, {"socket"});
  expect_verdicts(policy.for_path("src/tests/a.py"), {}, {"pytest"});
  expect_verdicts(policy, {}, {"pytest"});
}

TEST(Digest, DependsOnMeaningAndNotOnSpelling) {
  const auto digest = [](const Policy& policy) { return boost::json::serialize(policy.to_json()); };
  const std::string plain = digest(parse_policy("allow = ['a', 'b']", "one"));
  EXPECT_EQ(digest(parse_policy(R"({"allow": ["b.*", "a", "a"], "guard": true})", "two")), plain);
  for (const std::string change :
       {"mode = 'denylist'", "deny = ['a']", "computed = 'ignore'", "exec = 'reject'",
        "deny_effects = ['native']", "type_checking = 'ignore'", "guard = false", "shell = true",
        "exclude = ['x']", "javascript.allow = ['fs']",
        "overrides = [{paths = ['x'], allow = ['c']}]"}) {
    EXPECT_NE(digest(parse_policy("allow = ['a', 'b']\n" + change)), plain) << change;
  }
}

TEST(BuiltIn, Calculator) {
  expect_verdicts(load_policy("calculator"), {"math", "statistics.mean", "json"}, {"os", "re"});
}

TEST(BuiltIn, StandardComputesAndReachesNothingElse) {
  const Policy policy = load_policy("standard");
  expect_verdicts(policy,
                  {"sys.stdin.buffer.readline", "sys.setrecursionlimit", "sys.maxsize", "sys.exit",
                   "os.path.join", "io.StringIO", "time", "typing", "dataclasses", "csv", "hashlib",
                   "threading.stack_size", "urllib.parse"},
                  {"os", "os.system", "os.environ", "sys.modules", "subprocess", "multiprocessing",
                   "socket", "urllib.request", "logging.handlers", "asyncio.open_connection",
                   "ctypes", "pickle", "marshal", "numpy", "types.CodeType"});
  // Scripts star-import these, which a denied part would spoil.
  for (const char* name : {"typing", "collections", "functools", "io", "operator", "string"}) {
    EXPECT_FALSE(policy.denies_part_of(kPython, name)) << name;
  }
  expect_verdicts(policy, {"path", "util"}, {"fs", "child_process", "net", "vm"}, kJavascript);
}

TEST(BuiltIn, StandardNamesOnlyRealModules) {
  for (const std::string& entry : load_policy("standard").allowed_entries(kPython)) {
    EXPECT_TRUE(entry == "typing_extensions" ||
                is_standard_module(kPython, entry.substr(0, entry.find('.'))))
        << entry;
  }
}

TEST(BuiltIn, DataScience) {
  expect_verdicts(
      load_policy("data-science"),
      {"math", "numpy.linalg", "pandas.read_csv", "scipy.stats", "sklearn.datasets.load_iris",
       "matplotlib.pyplot", "pathlib.Path", "os.makedirs"},
      {"numpy.ctypeslib", "pandas.read_pickle", "sklearn.datasets.fetch_openml", "os.system",
       "socket"});
}

TEST(BuiltIn, DenylistAndNone) {
  expect_verdicts(load_policy("denylist"), {"pathlib", "anything"},
                  {"os", "posix", "subprocess", "socket", "ctypes", "_pickle"});
  expect_verdicts(load_policy("denylist"), {"path"}, {"child_process"}, kJavascript);
  expect_verdicts(load_policy("none"), {"subprocess"}, {});
  expect_verdicts(load_policy("none"), {"child_process"}, {}, kJavascript);
}

}  // namespace
}  // namespace importgate
