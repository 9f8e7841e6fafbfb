// Node, in the same sandboxes.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/run_fixture.h"

namespace importgate::test {
namespace {

using testing::HasSubstr;

class JavaScript : public RunFixture {
 protected:
  JavaScript() { script_name = "main.js"; }
};
INSTANTIATE_TEST_SUITE_P(, JavaScript, testing::ValuesIn(every_setting()), setting_name);

TEST_P(JavaScript, EachKindOfFileRuns) {
  const Arguments standard{"--policy", "standard"};
  const std::string common = "console.log(require('node:path').basename(__filename))";
  EXPECT_EQ(output_of(common, standard), "main.js\n");
  script_name = "main.cjs";
  EXPECT_EQ(output_of(common, standard), "main.cjs\n");
  script_name = "main.mjs";
  EXPECT_EQ(output_of("import { sep } from 'path'; console.log(await sep)", standard), "/\n");
  script_name = "snippet.txt";
  const RunResult result = run(common, {"--language", "javascript"});
  EXPECT_EQ(result["/stdout"], "snippet.txt.js\n");
  EXPECT_EQ(result["/record/runtime/name"], "node");
}

TEST_P(JavaScript, ARefusalComesBeforeAnyStatement) {
  const RunResult result =
      run("console.log('ran'); require('node:' + 'net')", {"--policy", "standard"});
  EXPECT_EQ(result["/ran"], "false");
  EXPECT_EQ(result["/report/files/0/findings/0/name"], "net");
}

TEST_P(JavaScript, OnlyScannedInputsCanBeRequired) {
  script_name = "app/main.js";
  folder.write("lib/index.js", "module.exports = require('../app/data.json').value");
  folder.write("app/data.json", R"({"value": 7})");
  folder.write("app/code.txt", "require('net')");
  const Arguments arguments{"--policy", "calculator",    "--file", "lib/index.js",
                            "--file",   "app/data.json", "--file", "app/code.txt"};
  EXPECT_EQ(output_of("console.log(require('../lib'))", arguments), "7\n");
  EXPECT_EQ(run("require('./code.txt')", arguments)["/status"], "refused");
  folder.write("lib/index.js", "require('net')");
  EXPECT_THAT(run("require('../lib')", arguments)["/refusal/message"], HasSubstr("lib/index.js:1"));
}

TEST_P(JavaScript, FilesWorkersAndChildrenWorkButTheHostIsHidden) {
  const auto secret = folder.write("secret.txt", "");
  const RunResult result = run(fmt::format(R"(
const fs = require("fs"), {{ Worker, isMainThread }} = require("worker_threads");
if (isMainThread) {{
  console.log(fs.existsSync({:?}), process.getuid());
  console.log(require("child_process").execSync("node -p 6*7", {{ encoding: "utf8" }}).trim());
  new Worker(__filename).on("exit", () => fs.promises.writeFile("out.bin", Buffer.from([255, 0])));
}}
)",
                                           secret.string()),
                               {"--artifact", "out.bin"});
  EXPECT_EQ(result["/stdout"], "false 1000\n42\n") << result.text();
  EXPECT_EQ(result["/artifacts/0/content_base64"], "/wA=");
}

TEST_P(JavaScript, FailuresAndLimitsAreReported) {
  const RunResult thrown = run("throw new Error('no')");
  EXPECT_EQ(thrown["/exit_code"], "1");
  EXPECT_THAT(thrown["/stderr"], HasSubstr("/workspace/main.js:1"));
  EXPECT_THAT(thrown["/stderr"], testing::Not(HasSubstr("importgate")));
  EXPECT_EQ(run("setTimeout(() => {}, 60000)", {"--timeout", "1"})["/status"], "timed_out");
  EXPECT_EQ(run("const held = Buffer.alloc(500 << 20, 1); setTimeout(() => held, 20000)",
                {"--memory", "200M"})["/status"],
            "out_of_memory");
}

}  // namespace
}  // namespace importgate::test
