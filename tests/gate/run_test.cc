// `importgate run` from the scan to the record.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "gate/base/posix.h"
#include "tests/support/run_fixture.h"

namespace importgate::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// None of this differs between the tiers.
class Run : public RunFixture {
 protected:
  void expect_refused(const RunResult& result, const std::string& reason,
                      const std::string& cause) {
    EXPECT_EQ(result["/ran"], "false") << result.text();
    EXPECT_EQ(result["/status"], "refused");
    EXPECT_EQ(result["/refusal/reason"], reason);
    EXPECT_THAT(result["/refusal/message"], HasSubstr(cause));
    EXPECT_EQ(result["/stdout"], "");
    EXPECT_EQ(result["/record/isolation"], "null");
    EXPECT_EQ(result["/record/request_sha256"].size(), 64U);
    EXPECT_EQ(result.exit_status(), 126);
  }
};
INSTANTIATE_TEST_SUITE_P(, Run, testing::Values(Setting{"container"}), setting_name);

TEST(RunDefaults, TheFloorIsTheKernelTierAndThePolicyIsStandard) {
  const RunResult result(
      run_importgate({"run", "-", "--format", "json"}, "/", "import math\nprint(math.sqrt(36))"));
  EXPECT_EQ(result["/stdout"], "6.0\n") << result.text();
  EXPECT_EQ(result["/record/isolation"], "kernel");
  EXPECT_EQ(result["/record/backend"], "gvisor");
  EXPECT_EQ(result["/report/policy/name"], "standard");
}

TEST(RunDefaults, AScriptsFolderNeverChoosesItsPolicy) {
  const TempFolder folder;
  folder.write("importgate.toml", "mode = 'none'");
  folder.write("main.py", "print('ran')\nimport socket");
  const Finished finished = run_importgate({"run", "main.py"}, folder.path());
  EXPECT_EQ(finished.status, 126);
  EXPECT_EQ(finished.out, "");
  EXPECT_THAT(finished.err, HasSubstr("main.py:2:8"));
  EXPECT_THAT(finished.err, HasSubstr("nothing ran"));
}

TEST(RunDefaults, BadArgumentsNameTheirCause) {
  const TempFolder folder;
  folder.write("main.py", "print('ran')");
  folder.write("typo.toml", "alow = ['os']");
  const std::vector<std::pair<Arguments, std::string>> cases{
      {{"absent.py"}, "absent.py"},
      {{"."}, "folder"},
      {{"main.py", "--policy", "typo.toml"}, "allow"},
      {{"main.py", "--policy", "standrad"}, "standard"},
      {{"main.py", "--file", "absent.csv"}, "absent.csv"},
      {{"main.py", "--min-isolation", "kernal"}, "kernel"},
      {{"main.py", "--memory", "lots"}, "not a size"},
      {{"main.py", "--processes", "-1"}, "not a whole number"},
      {{"main.py", "--file", "a="}, "no path"},
      {{"main.py", "--timeout", "-1"}, "not a number of seconds"},
      {{"main.py", "--artifact", "a", "--out", "main.py/below"}, "cannot write artifacts"},
  };
  for (auto [arguments, cause] : cases) {
    arguments.insert(arguments.begin(), "run");
    const Finished finished = run_importgate(arguments, folder.path());
    EXPECT_EQ(finished.status, 125) << cause;
    EXPECT_EQ(finished.out, "");
    EXPECT_THAT(finished.err, HasSubstr(cause));
  }
}

TEST_P(Run, ARefusalComesBeforeAnyStatement) {
  const RunResult result = run("print('ran')\nimport os\n", {"--policy", "calculator"});
  expect_refused(result, "policy", "math");
  EXPECT_EQ(result["/report/files/0/findings/0/name"], "os");
}

TEST_P(Run, TextThatIsNotCodeIsInvalid) {
  const Arguments standard{"--policy", "standard"};
  expect_refused(run("print('ran')\ndef f(:\n", standard), "invalid", "main.py:2");
  expect_refused(run(std::string("\x7f"
                                 "ELF\0\0",
                                 6),
                     standard),
                 "invalid", "binary");
  expect_refused(run(std::string((8 << 20) + 1, '\n'), standard), "invalid", "8 MiB");
}

TEST_P(Run, WithNoPolicySyntaxIsLeftToTheInterpreter) {
  const RunResult result = run("print('ran')\ndef f(:\n");
  EXPECT_EQ(result["/status"], "failed");
  EXPECT_EQ(result["/stdout"], "");
  EXPECT_THAT(result["/stderr"], HasSubstr("SyntaxError"));
}

TEST_P(Run, BadRequestsAreRefused) {
  const std::string code = "print('ran')";
  const std::string absolute = folder.write("in.txt", "");
  expect_refused(run(code, {"--file", absolute}), "request", "absolute");
  expect_refused(run(code, {"--file", "../in.txt"}), "request", "leaves the workspace");
  expect_refused(run(code, {"--artifact", "/etc/passwd"}), "request", "absolute");
  expect_refused(run(code, {"--artifact", "a/../../b"}), "request", "leaves the workspace");
  expect_refused(run(code, {"--timeout", "300.5"}), "request", "300 s");
  expect_refused(run(code, {"--timeout", "0"}), "request", "timeout");
  expect_refused(run(code, {"--memory", "512"}), "request", "512 bytes");
  expect_refused(run(code, {"--min-isolation", "vm"}), "isolation", "'vm'");
  expect_refused(run(code, {"--python", "/no/such/python"}), "environment", "--python");
  expect_refused(run(code, {"--python", "/bin/true"}), "environment", "as Python");
}

TEST_P(Run, InputModulesAreScannedAndImportable) {
  const Arguments arguments{"--policy",  "calculator", "--file",
                            "helper.py", "--file",     "pkg/part.py"};
  const std::string code = "import helper, pkg.part\nprint(helper.value, pkg.part.value)";
  folder.write("helper.py", "import math\nvalue = math.floor(1.5)");
  folder.write("pkg/part.py", "value = 2");
  EXPECT_EQ(output_of(code, arguments), "1 2\n");
  folder.write("pkg/part.py", "import socket");
  expect_refused(run(code, arguments), "policy", "pkg/part.py:1");
}

TEST_P(Run, ALocalFileVouchesForNoStandardOrInstalledName) {
  folder.write("os.py", "");
  folder.write("numpy/empty.py", "");
  const Arguments arguments{"--policy", "calculator", "--file",
                            "os.py",    "--file",     "numpy/empty.py"};
  expect_refused(run("import os", arguments), "policy", "os");
  expect_refused(run("import numpy", arguments), "policy", "numpy");
}

TEST_P(Run, LocalCodeThatNoScanReadsIsNotImportable) {
  folder.write("hidden.py", "value = 'bytecode'");
  folder.write("helper.py", "value = 'source'");
  const Finished compiled = Process({.argv = {IMPORTGATE_ROOT "/.venv/bin/python", "-c", R"(
import importlib.util, py_compile
for target in "json.pyc", importlib.util.cache_from_source("helper.py"):
    py_compile.compile("hidden.py", target, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
print(target, end="")
)"},
                                     .directory = folder.path()})
                                .wait();
  const std::string code = "import helper, json\nprint(helper.value, hasattr(json, 'value'))";
  Arguments arguments{"--file", "helper.py", "--file", "json.pyc", "--file", compiled.out};
  EXPECT_EQ(output_of(code, arguments), "bytecode True\n");
  arguments.insert(arguments.end(), {"--policy", "calculator"});
  EXPECT_EQ(output_of(code, arguments), "source False\n");
}

TEST_P(Run, TheInterpreterGetsTheTextThatWasScanned) {
  EXPECT_EQ(output_of("# coding: latin-1\r\nprint('cr\xe8me')\r"), "crème\n");
}

TEST_P(Run, AScriptIsNeverTakenForBytecodeByItsName) {
  script_name = "odd.pyc";
  EXPECT_EQ(output_of("print(__file__)"), "/workspace/odd.pyc.py\n");
}

TEST_P(Run, TheRecordsDigestsCanBeCheckedFromTheDocs) {
  folder.write("in.txt", "data");
  const RunResult result =
      run("print('é\\x1b\\x7f')", {"--file", "in.txt", "--artifact", "in.txt"});
  const Finished checked = Process({.argv = {"python3", "-c", R"(
import hashlib, json, sys
def sha(data): return hashlib.sha256(data).hexdigest()
def digest(value):
    return sha(json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode())
def file(path): return {"path": path, "sha256": sha(open(path, "rb").read())}
result = json.load(sys.stdin)
record = result.pop("record")
request = {"script": file("main.py"), "language": "python", "files": [file("in.txt")],
           "artifact_paths": ["in.txt"], "limits": record["limits"], "minimum_isolation": "container"}
print(digest(result) == record["result_sha256"], digest(request) == record["request_sha256"])
)"},
                                    .directory = folder.path(),
                                    .input = result.text()})
                               .wait();
  EXPECT_EQ(checked.out, "True True\n") << checked.err;
  EXPECT_NE(result["/record/policy_sha256"],
            run("", {"--policy", "calculator"})["/record/policy_sha256"]);
}

TEST_P(Run, TextFormatPassesStreamsAndStatusThrough) {
  const Finished finished =
      Process(invocation("import sys\nprint('out')\nprint('err', file=sys.stderr)\nsys.exit(42)"))
          .wait();
  EXPECT_EQ(finished.out, "out\n");
  EXPECT_EQ(finished.err, "err\n");
  EXPECT_EQ(finished.status, 42);
}

TEST_P(Run, ACancelledRunStillGivesItsResult) {
  Process gate(invocation("import time\ntime.sleep(100)", {"--format", "json"}));
  // Until it has blocked the signals that it will watch for.
  const std::string status = "/proc/" + std::to_string(gate.pid()) + "/status";
  while (read_file(status).find("SigBlk:\t0000000000005003") == std::string::npos) usleep(1000);
  kill(gate.pid(), SIGTERM);
  const RunResult result(gate.wait());
  EXPECT_EQ(result["/status"], "cancelled");
  EXPECT_EQ(result.exit_status(), 128 + SIGTERM);
}

TEST_P(Run, AClosedPipeStopsTheScript) {
  Invocation call = invocation("import time\nprint('x')\ntime.sleep(100)", {"--timeout", "100"});
  call.prepare = [usual = call.prepare] {
    usual();
    dup2(make_pipe().theirs.get(), STDOUT_FILENO);
  };
  EXPECT_EQ(Process(call).wait().status, 128 + SIGPIPE);
}

TEST_P(Run, AStalledReaderCannotKeepItFromStopping) {
  Process gate(invocation("import time\nprint('go' * 450_000)\ntime.sleep(100)"));
  ASSERT_TRUE(gate.await_output("go"));
  kill(gate.pid(), SIGTERM);
  siginfo_t end{};
  ASSERT_EQ(waitid(P_PID, gate.pid(), &end, WEXITED | WNOWAIT), 0);
  EXPECT_EQ(end.si_status, SIGTERM);
}

TEST_P(Run, SurvivesNohupAClosedStderrAndANonBlockingStdout) {
  Invocation call = invocation(
      "import sys, time\nprint('go', file=sys.stderr)\nprint('go')\ntime.sleep(1)\nprint('x' * "
      "500_000)");
  call.prepare = [usual = call.prepare] {
    usual();
    signal(SIGHUP, SIG_IGN);
    close(STDERR_FILENO);
    fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK);
  };
  Process gate(call);
  ASSERT_TRUE(gate.await_output("go"));
  kill(gate.pid(), SIGHUP);
  const Finished finished = gate.wait();
  EXPECT_EQ(finished.status, 0);
  EXPECT_EQ(finished.out.size(), 500'004U);
}

TEST_P(Run, AScriptBelowTheWorkingDirectoryKeepsItsPathHoweverItIsNamed) {
  folder.write("app/util.py", "");
  script_name = folder.path() / "app/main.py";
  EXPECT_EQ(output_of("import util\nprint(__file__)", {"--file", "app/util.py"}),
            "/workspace/app/main.py\n");
}

TEST_P(Run, AScriptCannotDriveTheTerminal) {
  int screen = -1;
  int terminal = -1;
  ASSERT_EQ(openpty(&screen, &terminal, nullptr, nullptr, nullptr), 0);
  const Fd owned_screen(screen);
  const Fd owned_terminal(terminal);
  Invocation call = invocation(R"(
import os, time
os.write(1, b"\x1b]0;title\x07\t\xc3")
time.sleep(0.1)
os.write(1, b"\xa9")
)");
  call.prepare = [&, usual = call.prepare] {
    usual();
    dup2(terminal, STDOUT_FILENO);
  };
  ASSERT_EQ(Process(call).wait().status, 0);
  std::string shown;
  while (!shown.ends_with("\xa9") && !shown.ends_with("a9")) shown += read_some(screen, 100);
  EXPECT_EQ(shown, "\\x1b]0;title\\x07\té");
}

TEST_P(Run, SavingAnArtifactFollowsNoLink) {
  const TempFolder elsewhere;
  std::filesystem::create_directory_symlink(elsewhere.path(), folder.path() / "out");
  const Finished finished =
      Process(
          invocation("import os\nos.mkdir('out')\nopen('out/a', 'w')\nopen('b', 'w').write('b')",
                     {"--artifact", "out", "--artifact", "b"}))
          .wait();
  EXPECT_EQ(finished.status, 125);
  EXPECT_THAT(finished.err, HasSubstr("cannot save the artifact 'out/a'"));
  EXPECT_THAT(finished.err, Not(HasSubstr("'b'")));
  EXPECT_TRUE(std::filesystem::is_empty(elsewhere.path()));
  EXPECT_EQ(read_file(folder.path() / "b"), "b");
}

}  // namespace
}  // namespace importgate::test
