// The guard, under policies whose scan looks away from computed imports and exec.
#include <gmock/gmock.h>

#include "tests/support/run_fixture.h"

namespace importgate::test {
namespace {

using testing::HasSubstr;

// `tried(f)` tells whether the guard refused f. `hide` keeps a name from the scan.
constexpr const char* kHelpers = R"(
def hide(text):
    return "".join(chr(ord(letter)) for letter in text)
def tried(action):
    try:
        action()
    except ImportError as error:
        return "refused" if "importgate" in str(error) else repr(error)
    return "imported"
)";

class Guard : public RunFixture {
 protected:
  Arguments with_policy(const std::string& lines) const {
    folder.write("policy.toml", "computed = 'ignore'\nexec = 'ignore'\n" + lines);
    return {"--policy", "policy.toml"};
  }
  std::string guarded(const std::string& code, const std::string& policy) const {
    return output_of(kHelpers + code, with_policy(policy));
  }
};
INSTANTIATE_TEST_SUITE_P(, Guard, testing::Values(Setting{"container"}, Setting{"kernel"}),
                         setting_name);

TEST_P(Guard, JudgesEveryWayOfImportingThoughTheModuleIsLoaded) {
  EXPECT_EQ(guarded(R"(
import builtins, importlib, pkgutil
load = __import__
ways = [
    lambda name: load(name, globals(), globals(), [], 0),
    lambda name: exec(compile("import " + name, "/elsewhere/made-up.py", "exec"), {}),
    lambda name: __import__(name),
    lambda name: __import__(name, globals(), globals(), [], 0),
    lambda name: builtins.__import__(name=name),
    lambda name: list(map(__import__, [name])),
    lambda name: importlib.import_module(name),
    lambda name: importlib.__import__(name),
    lambda name: pkgutil.resolve_name(name),
    lambda name: exec("import " + name),
    lambda name: exec(f"from {name} import *", {}),
    lambda name: eval(compile("__import__(%r) " % name, "made-up.py", "eval")),
]
for name in "os", "math":
    print({tried(lambda: way(hide(name))) for way in ways})
)",
                    "allow = ['builtins', 'importlib', 'pkgutil', 'math']"),
            "{'refused'}\n{'imported'}\n");
}

TEST_P(Guard, MatchesAsTheScanDoes) {
  EXPECT_EQ(guarded(R"(
for text in ["from http import client", "from http import cookies", "import posix",
             "from random import _os", "from urllib import parse", "import urllib.request",
             "import urllib", "from __future__ import annotations", "m = __import__('no-such');"]:
    print(tried(lambda: exec(hide(text))))
)",
                    "mode = 'denylist'\ndeny = ['http.client', 'os', 'urllib']\n"
                    "allow = ['urllib.parse']"),
            "refused\nimported\nrefused\nrefused\nimported\nrefused\nrefused\nimported\n"
            "ModuleNotFoundError(\"No module named 'no-such'\")\n");
}

TEST_P(Guard, ARefusalExplainsItselfWithNoFrameOfOurs) {
  const RunResult result = run("import math\n__import__(chr(id(0) and 111) + 's')\n",
                               with_policy("allow = ['math']\n[reasons]\nos = 'no files today'"));
  EXPECT_EQ(result["/status"], "failed");
  const std::string traceback = result["/stderr"];
  EXPECT_THAT(traceback,
              testing::EndsWith("ImportError: importgate refused this import: `os` is not "
                                "on the policy's allowlist; no files today; allowed: math\n"));
  EXPECT_EQ(traceback.find("File "), traceback.rfind("File ")) << traceback;
}

TEST_P(Guard, TheRecordListsWhatWasSeenAndMarksWhatWasNotPredicted) {
  const RunResult result = run(std::string(kHelpers) + R"(
import math
from json import dumps
for name in "statistics", "socket", "math":
    tried(lambda: __import__(hide(name)))
)",
                               with_policy("extends = 'calculator'"));
  EXPECT_EQ(result["/record/imports"],
            R"({"reported_by":"guest","seen":[)"
            R"({"name":"math","decision":"allowed","predicted":true},)"
            R"({"name":"json.dumps","decision":"allowed","predicted":true},)"
            R"({"name":"statistics","decision":"allowed","predicted":false},)"
            R"({"name":"socket","decision":"refused","predicted":false}],"truncated":false})");
}

TEST_P(Guard, LeavesALibrarysOwnImportsAloneThoughCMakesThem) {
  const RunResult result = run(R"(
import dataclasses, datetime, numpy, time
def parse():
    return __import__("datetime").datetime.strptime("2024", "%Y").year, time.strptime("7", "%m").tm_mon
Point = dataclasses.make_dataclass("Point", ["x"])
print(parse(), numpy.arange(4).mean(), numpy.arange(2), Point(1), "é".encode("cp1252"))
print(numpy.arange(2).dumps() != b"", numpy.polynomial.Polynomial([1, 2])(1))
)",
                               with_policy("allow = ['dataclasses', 'datetime', 'numpy', 'time']"));
  EXPECT_EQ(result["/stdout"], "(2024, 7) 1.5 [0 1] Point(x=1) b'\\xe9'\nTrue 3.0\n")
      << result.text();
  EXPECT_EQ(result["/record/imports/seen/3/name"], "time");
  EXPECT_EQ(result["/record/imports/seen/4"], "(absent)");
}

TEST_P(Guard, ACallThatPosesAsCGetsNoModule) {
  EXPECT_EQ(guarded(R"(
loaders = [__import__]
print(tried(lambda: loaders[0](hide("os"), globals(), globals(), [], 0).getcwd()))
)",
                    ""),
            "refused\n");
}

TEST_P(Guard, CoversLocalModulesAlsoOnesWrittenAtRunTime) {
  folder.write("pkg/__init__.py", "from . import part");
  folder.write("pkg/part.py", "def load(name): return __import__(name)");
  Arguments arguments = with_policy("mode = 'denylist'\ndeny = ['socket']");
  arguments.insert(arguments.end(), {"--file", "pkg/__init__.py", "--file", "pkg/part.py"});
  EXPECT_EQ(output_of(std::string(kHelpers) + R"(
open("written.py", "w").write("import socket")
import importlib, pkg
importlib.invalidate_caches()
print(tried(lambda: pkg.part.load("socket")), tried(lambda: __import__("written")))
)",
                      arguments),
            "refused refused\n");
}

TEST_P(Guard, CoversThreadsAndChildProcesses) {
  EXPECT_EQ(guarded(R"(
import concurrent.futures, multiprocessing
def attempt(name):
    return tried(lambda: __import__(name))
if __name__ == "__main__":
    names = ["socket", "math"] * 8
    with concurrent.futures.ThreadPoolExecutor(8) as threads:
        print(list(threads.map(attempt, names)) == ["refused", "imported"] * 8)
    for method in "fork", "spawn":
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(pool.map(attempt, ["ssl", "json"]))
)",
                    "allow = ['concurrent', 'multiprocessing', 'math', 'json']"),
            "True\n['refused', 'imported']\n['refused', 'imported']\n");
}

TEST_P(Guard, AnErrorInAnImportedModuleShowsNoFrameOfOurs) {
  folder.write("helper.py", "import warnings\nwarnings.warn('old', stacklevel=2)\n1 / 0");
  Arguments arguments{"--file", "helper.py"};
  const std::string unguarded = run("import helper", arguments)["/stderr"];
  EXPECT_THAT(unguarded, HasSubstr("main.py:1: UserWarning: old"));
  arguments.insert(arguments.end(), {"--policy", "standard"});
  EXPECT_EQ(run("import helper", arguments)["/stderr"], unguarded);
}

TEST_P(Guard, CanBeTurnedOff) {
  const RunResult result =
      run(std::string(kHelpers) + "print(tried(lambda: __import__(hide('os'))))",
          with_policy("guard = false"));
  EXPECT_EQ(result["/stdout"], "imported\n");
  EXPECT_EQ(result["/record/imports"], "null");
}

TEST_P(Guard, NonsenseFromTheGuestHarmsNothing) {
  const RunResult result = run(R"(
import socket
channel = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
channel.bind("\0asker")
for question in [b"x", b"!\0", b"!\xff'\n\0\x1b", b"!" + b"a." * 5000] + [b"!m%d\0" % n for n in range(1100)]:
    channel.sendto(question, "\0importgate-guard")
    assert channel.recv(65536)[:1] == b"-", question
)",
                               with_policy("allow = ['socket']"));
  EXPECT_EQ(result["/status"], "completed") << result["/stderr"];
  EXPECT_EQ(result["/record/imports/truncated"], "true");
}

}  // namespace
}  // namespace importgate::test
