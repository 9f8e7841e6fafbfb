// Runs scripts through the real program, on a chosen tier and as a chosen user.
#pragma once

#include <gtest/gtest.h>

#include <boost/json/value.hpp>
#include <string>
#include <vector>

#include "tests/support/process.h"
#include "tests/support/temp_folder.h"

namespace importgate::test {

struct Setting {
  std::string tier;
  bool as_root = false;
  // Made as a pool makes it: forked from a template, or started with modules loaded.
  bool is_pooled = false;
};

// Both tiers, cold and pooled, as an ordinary user and, if the tests run as root, as root too.
std::vector<Setting> every_setting();
std::string setting_name(const testing::TestParamInfo<Setting>& info);
void PrintTo(const Setting& setting, std::ostream* stream);

// The JSON result of `importgate run`.
class RunResult {
 public:
  explicit RunResult(Finished finished);

  // By JSON pointer. A string comes bare, anything else as JSON.
  std::string operator[](std::string_view pointer) const;
  int exit_status() const { return finished_.status; }
  // The whole answer, for a failure's message.
  const std::string& text() const { return finished_.out; }

 private:
  Finished finished_;
  boost::json::value json_;
};

using Arguments = std::vector<std::string>;

class RunFixture : public testing::TestWithParam<Setting> {
 protected:
  RunFixture();

  // Saves `code` as `script_name`. Unless `arguments` say otherwise, the policy is `none`.
  Invocation invocation(const std::string& code, const Arguments& arguments = {}) const;
  RunResult run(const std::string& code, Arguments arguments = {}) const;
  // The standard output of a script that must complete and write no error.
  std::string output_of(const std::string& code, const Arguments& arguments = {}) const;
  // The project's venv, by a path that the setting's user can reach.
  std::string venv() const;

  // What must enforce the limits: IMPORTGATE_TEST_MECHANISM, or cgroup v1 where root can use it.
  // Empty if that depends on how the tests were started.
  static std::string required_mechanism();
  static bool must_have_cgroup();

  // The working directory.
  TempFolder folder;
  std::string script_name = "main.py";
  // Whether no pool may serve the script.
  bool must_start_cold = false;
  // Whether the program has the gVisor of `make gvisor`, and not only the one on PATH.
  bool has_own_gvisor = true;

 private:
  TempFolder tools_;
};

// To be called in a child process of root.
void become_ordinary_user();

}  // namespace importgate::test
