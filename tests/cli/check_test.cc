#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <boost/json/parse.hpp>
#include <cstdlib>

#include "tests/support/process.h"
#include "tests/support/temp_folder.h"

namespace importgate::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using Words = std::vector<std::string>;

class Check : public testing::Test {
 protected:
  void write(const fs::path& name, std::string_view bytes) { folder_.write(name, bytes); }
  fs::path at(const fs::path& name) const { return folder_.path() / name; }

  Finished check(Words arguments, std::string input = {}, const fs::path& from = ".") {
    arguments.insert(arguments.begin(), "check");
    return run_importgate(std::move(arguments), at(from), std::move(input));
  }

  Finished check_after(std::function<void()> prepare, std::string input = {}) {
    return Process({{importgate_program(), "check", "-"},
                    at("."),
                    std::move(input),
                    std::move(prepare)})
        .wait();
  }

  // "path verdict" for each file of the JSON report.
  Words verdicts(Words arguments, const fs::path& from = ".") {
    arguments.emplace_back("--format=json");
    const Finished finished = check(std::move(arguments), {}, from);
    EXPECT_EQ(finished.err, "");
    const boost::json::value report = boost::json::parse(finished.out);
    EXPECT_EQ(finished.status, report.at("verdict") == "allowed" ? 0 : 1);
    Words lines;
    for (const boost::json::value& file : report.at("files").as_array()) {
      lines.push_back(std::string(file.at("path").as_string()) + " " +
                      std::string(file.at("verdict").as_string()));
    }
    return lines;
  }

  // What a terminal receives when a script is refused.
  std::string terminal_output(const char* no_color) {
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    EXPECT_EQ(unlockpt(terminal), 0);
    const int screen = open(ptsname(terminal), O_RDWR | O_NOCTTY | O_CLOEXEC);
    check_after(
        [&] {
          dup2(screen, STDOUT_FILENO);
          setenv("TERM", "xterm", 1);
          setenv("NO_COLOR", no_color, 1);
        },
        "def f(:\n");
    close(screen);
    std::string text;
    std::array<char, 4096> buffer{};
    for (ssize_t count = 0; (count = read(terminal, buffer.data(), buffer.size())) > 0;)
      text.append(buffer.data(), count);
    close(terminal);
    return text;
  }

 private:
  TempFolder folder_;
};

void expect_error(const Finished& finished, const std::string& message) {
  EXPECT_EQ(finished.status, 2) << message;
  EXPECT_EQ(finished.out, "");
  EXPECT_THAT(finished.err, AllOf(StartsWith("importgate: "), HasSubstr(message)));
}

TEST(Program, GivesItsVersionAndHelp) {
  const Finished version = run_importgate({"--version"});
  EXPECT_EQ(version.status, 0);
  EXPECT_THAT(version.out, testing::MatchesRegex("importgate [0-9.]+\n"));
  EXPECT_THAT(run_importgate({"--help"}).out, HasSubstr("check"));
  const Finished help = run_importgate({"check", "--help"});
  EXPECT_EQ(help.status, 0);
  EXPECT_THAT(help.out, HasSubstr("--policy"));
}

TEST(Program, ExplainsUsageErrors) {
  expect_error(run_importgate({}), "a command is needed");
  expect_error(run_importgate({"chekc", "a.py"}), "did you mean `check`?");
  expect_error(run_importgate({"check", "--bogus"}), "--bogus");
  expect_error(run_importgate({"check", "--format", "xml"}), "xml");
  expect_error(run_importgate({"check", "--deny"}), "--deny");
  expect_error(run_importgate({"check", "--policy", "none", "--policy", "standard"}), "--policy");
}

TEST_F(Check, ShowsARefusalWithItsLine) {
  write("a.py", "import math\nimport socket\n");
  const Finished finished = check({"a.py"});
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.out, AllOf(StartsWith("a.py:2:8: not-allowlisted: "),
                                  HasSubstr("2 | import socket\n  |        ^^^^^^\n"),
                                  HasSubstr("help: "), HasSubstr("policy `standard`: 1 refused.")));
}

TEST_F(Check, ReadsStandardInput) {
  EXPECT_EQ(check({"-"}, "import sys\nprint(sys.stdin.read())\n").status, 0);
  EXPECT_THAT(check({"-"}, "import socket\n").out, StartsWith("<stdin>:1:8"));
  EXPECT_THAT(check({"/dev/stdin"}, "import socket\n").out, StartsWith("/dev/stdin:1:8"));
  expect_error(check_after([] { close(STDIN_FILENO); }), "cannot read standard input");
}

TEST_F(Check, FlagsTakeListsRepeatAndLeavePathsAlone) {
  write("a.py", "import aa, b, c, d\n");
  write("check", "import json\n");
  EXPECT_THAT(
      verdicts({"--allow", " b, re:a{1,2},c,", "--allow", "d", "a.py", "check", "--deny", "json"}),
      ElementsAre("a.py allowed", "check refused"));
  expect_error(check({"--deny", "", "a.py"}), "--deny");
  expect_error(check({"--deny", "os sys", "a.py"}), "`os sys` in --deny");
  EXPECT_THAT(check({"--policy", "none", "--deny", "b", "a.py"}).err, HasSubstr("no effect"));
}

TEST_F(Check, ABadPolicyIsAnError) {
  write("p.toml", "\nalow = []\n");
  ASSERT_EQ(mkfifo(at("fifo.toml").c_str(), 0600), 0);
  write("huge.toml", std::string(2 << 20, '#'));
  expect_error(check({"--policy", "p.toml"}),
               "p.toml:2: unknown key `alow`; did you mean `allow`?");
  expect_error(check({"--policy", "datascience"}), "did you mean `data-science`?");
  expect_error(check({"--policy", ""}), "policy");
  expect_error(check({"--policy", "gone.toml"}), "cannot read gone.toml: No such file");
  expect_error(check({"--policy", "."}), "a folder");
  expect_error(check({"--policy", "fifo.toml"}), "FIFO");
  expect_error(check({"--policy", "/dev/zero"}), "a device");
  expect_error(check({"--policy", "huge.toml"}), "larger than");
}

TEST_F(Check, FindsTheNearestPolicyAboveTheWorkingFolder) {
  write("pyproject.toml", "[tool.importgate]\nallow = ['outer']\n");
  write("sub/pyproject.toml", "[project]\nname = 'unrelated'\n");
  write("sub/a.py", "import outer\n");
  EXPECT_THAT(check({}, {}, "sub").out, HasSubstr("policy `../pyproject.toml`: 1 allowed"));
  write("importgate.toml", "");
  EXPECT_THAT(check({}, {}, "sub").out, HasSubstr("policy `../importgate.toml`: 1 refused"));
  write("sub/importgate.toml", "mode = 'none'\n");
  EXPECT_EQ(check({}, {}, "sub").status, 0);
  EXPECT_EQ(check({"sub/a.py"}).status, 1);
  EXPECT_EQ(check({"--policy", "calculator"}, {}, "sub").status, 1);
}

TEST_F(Check, WalksFoldersInOrderAndSkipsForeignCode) {
  for (const char* name :
       {"z.py", "b/y.pyw", "b/x.pyi", "a.py", ".hidden/h.py", "notes.txt", "a.js", ".git/g.py",
        "node_modules/n.py", "env/lib/e.py", "env/pyvenv.cfg", ".venv/v.py"}) {
    write(name, "");
  }
  fs::create_directory_symlink("..", at("b/loop"));
  EXPECT_THAT(verdicts({}), ElementsAre(".hidden/h.py allowed", "a.js allowed", "a.py allowed",
                                        "b/x.pyi allowed", "b/y.pyw allowed", "z.py allowed"));
  EXPECT_THAT(
      verdicts({"z.py", "b", "./z.py", "b/x.pyi", "env"}),
      ElementsAre("z.py allowed", "b/x.pyi allowed", "b/y.pyw allowed", "env/lib/e.py allowed"));
}

TEST_F(Check, AppliesExcludeAndOverridesFromThePolicysFolder) {
  write("importgate.toml",
        "exclude = ['old']\n[[overrides]]\npaths = ['tests/**']\nallow = ['pytest']\n");
  write("ci/policy.toml", "extends = '../importgate.toml'\n");
  for (const char* name : {"old/a.py", "src/a.py", "tests/a.py"}) write(name, "import pytest\n");
  EXPECT_THAT(verdicts({}), ElementsAre("src/a.py refused", "tests/a.py allowed"));
  EXPECT_EQ(verdicts({"--policy", "ci/policy.toml"}), verdicts({}));
  EXPECT_THAT(verdicts({"a.py", "../src"}, "tests"),
              ElementsAre("a.py allowed", "../src/a.py refused"));
  EXPECT_THAT(verdicts({"old/a.py"}), ElementsAre("old/a.py refused"));
}

TEST_F(Check, VouchesForLocalModulesThatHaveSource) {
  write("main.py", "import helper, shop.lamp\n");
  write("helper.py", "");
  write("shop/__init__.py", "");
  write("shop/lamp.py", "from . import store\n");
  write("shop/store.py", "");
  write("shop/__pycache__/lamp.cpython-311.pyc", "");
  EXPECT_EQ(check({}).status, 0);
  EXPECT_THAT(verdicts({"main.py"}), ElementsAre("main.py allowed"));
  EXPECT_THAT(verdicts({"--deny", "shop.store"}), testing::Contains("shop/lamp.py refused"));
  for (const char* compiled : {"helper.abi3.so", "shop.pyc"}) {
    write(compiled, "");
    EXPECT_THAT(verdicts({}), testing::Contains("main.py refused")) << compiled;
    fs::remove(at(compiled));
  }
}

TEST_F(Check, ALocalFileUnlocksNoOtherModule) {
  write("socket.py", "");
  write("requests/notes.py", "");
  write("httpx.pyi", "");
  for (const std::string name : {"socket", "requests", "httpx"}) {
    write("main.py", "import " + name + "\n");
    EXPECT_THAT(verdicts({}), testing::Contains("main.py refused")) << name;
  }
}

TEST_F(Check, TakesTheLanguageFromTheOptionOrElseTheExtension) {
  write("tool", "require('path');\nconst a = 1;");
  EXPECT_THAT(verdicts({"tool"}), ElementsAre("tool invalid"));
  EXPECT_THAT(verdicts({"tool", "--language=javascript"}), ElementsAre("tool allowed"));
  EXPECT_THAT(check({"-", "--language=javascript"}, "import 'node:fs'").out, HasSubstr("`fs`"));
  expect_error(check({"-", "--language=ruby"}), "python or javascript");
}

TEST_F(Check, GivesEachFlagToEveryLanguageThatCanHaveIt) {
  write("a.js", "require('os'); require('fs/promises');");
  write("a.py", "import os");
  EXPECT_THAT(verdicts({"--allow=os,fs/promises"}), ElementsAre("a.js allowed", "a.py allowed"));
  EXPECT_THAT(verdicts({"--allow=os"}), ElementsAre("a.js refused", "a.py allowed"));
  expect_error(check({"a.py", "--deny=fs/promises"}), "fs/promises");
}

TEST_F(Check, PassesARelativeImportOfJavaScriptThatItScansToo) {
  write("src/main.js", "require('../lib'); require('./data.json');");
  write("src/data.json", "{}");
  write("lib/index.js", "");
  EXPECT_THAT(verdicts({}), ElementsAre("lib/index.js allowed", "src/main.js allowed"));
  EXPECT_THAT(verdicts({"src"}), ElementsAre("src/main.js allowed"));
  write(".gitignore", "lib\n");
  EXPECT_THAT(verdicts({"src"}), ElementsAre("src/main.js refused"));
  EXPECT_THAT(verdicts({"src", "--policy=denylist"}), ElementsAre("src/main.js allowed"));
}

TEST_F(Check, RejectsPathsThatItCannotCheck) {
  expect_error(check({"gone\x1b.py"}), "gone\\x1b.py: No such file");
  expect_error(check({""}), "empty path");
}

TEST_F(Check, ReportsWhatItCannotReadAndScansTheRest) {
  fs::create_symlink("gone", at("a.py"));
  fs::create_symlink("/dev/zero", at("b.py"));
  ASSERT_EQ(mkfifo(at("c.py").c_str(), 0600), 0);
  write("d.py", "");
  fs::resize_file(at("d.py"), std::uintmax_t{1} << 32);
  write("e.py", "");
  EXPECT_THAT(verdicts({}), ElementsAre("a.py invalid", "b.py invalid", "c.py invalid",
                                        "d.py invalid", "e.py allowed"));
  EXPECT_THAT(check({}).out,
              AllOf(HasSubstr("No such file"), HasSubstr("a device"), HasSubstr("FIFO")));
  EXPECT_EQ(check_after([] { dup2(open("/dev/zero", O_RDONLY), STDIN_FILENO); }).status, 1);
}

TEST_F(Check, NoticesAReportThatCouldNotBeWritten) {
  expect_error(check_after([] { dup2(open("/dev/full", O_WRONLY), STDOUT_FILENO); }),
               "No space left");
  expect_error(check_after([] {
                 std::array<int, 2> ends{};
                 if (pipe(ends.data()) == 0) dup2(ends[1], STDOUT_FILENO);
                 close(ends[0]);
               }),
               "Broken pipe");
}

TEST_F(Check, UsesColourOnlyOnATerminal) {
  EXPECT_THAT(terminal_output(""), HasSubstr("\x1b["));
  EXPECT_THAT(terminal_output("1"), AllOf(HasSubstr("<stdin>"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(check({"-"}, "import socket  # \x1b[2J\n").out,
              AllOf(HasSubstr("\\x1b[2J"), Not(HasSubstr("\x1b"))));
}

}  // namespace
}  // namespace importgate::test
