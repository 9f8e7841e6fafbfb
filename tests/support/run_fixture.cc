#include "tests/support/run_fixture.h"

#include <grp.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <cstdlib>

namespace importgate::test {
namespace {

namespace fs = std::filesystem;

constexpr uid_t kOrdinaryId = 54321;
constexpr const char* kVenv = IMPORTGATE_ROOT "/.venv";

void must(int result, const char* what) {
  if (result == 0) return;
  perror(what);
  _exit(127);
}

fs::path gvisor_home() {
  return fs::path(importgate_program()).parent_path().parent_path() / "libexec";
}

// The checkout may lie in a folder that only root can enter.
void expose_tools(const fs::path& tools, bool has_own_gvisor) {
  must(unshare(CLONE_NEWNS), "unshare");
  must(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "detach the mounts");
  must(mount(kVenv, (tools / "venv").c_str(), nullptr, MS_BIND, nullptr),
       "mount .venv (run `make venv`)");
  if (!has_own_gvisor) return;
  must(mount(gvisor_home().c_str(), (tools / "libexec").c_str(), nullptr, MS_BIND, nullptr),
       "mount gVisor (run `make gvisor`)");
}

}  // namespace

std::vector<Setting> every_setting() {
  std::vector<Setting> settings;
  for (const char* tier : {"container", "kernel"}) {
    for (const bool is_pooled : {false, true}) {
      settings.push_back({tier, false, is_pooled});
      if (geteuid() == 0) settings.push_back({tier, true, is_pooled});
    }
  }
  return settings;
}

std::string setting_name(const testing::TestParamInfo<Setting>& info) {
  return testing::PrintToString(info.param);
}

void PrintTo(const Setting& setting, std::ostream* stream) {
  *stream << setting.tier << (setting.as_root ? "_root" : "_user")
          << (setting.is_pooled ? "_pooled" : "");
}

void become_ordinary_user() {
  must(setgroups(0, nullptr), "setgroups");
  must(setgid(kOrdinaryId), "setgid");
  must(setuid(kOrdinaryId), "setuid");
}

RunResult::RunResult(Finished finished) : finished_(std::move(finished)) {
  boost::json::error_code error;
  json_ = boost::json::parse(finished_.out, error);
  if (error) ADD_FAILURE() << "no JSON result: " << finished_.out << finished_.err;
}

std::string RunResult::operator[](std::string_view pointer) const {
  boost::json::error_code error;
  const boost::json::value* found = json_.find_pointer(pointer, error);
  if (found == nullptr) return "(absent)";
  return found->is_string() ? std::string(found->get_string()) : boost::json::serialize(*found);
}

RunFixture::RunFixture() {
  for (const char* name : {"bin", "libexec", "venv"}) fs::create_directory(tools_.path() / name);
  fs::copy_file(importgate_program(), tools_.path() / "bin/importgate");
  for (const char* path : {"bin", "bin/importgate"}) {
    fs::permissions(tools_.path() / path, fs::perms::others_read | fs::perms::others_exec,
                    fs::perm_options::add);
  }
}

std::string RunFixture::required_mechanism() {
  if (const char* named = std::getenv("IMPORTGATE_TEST_MECHANISM")) return named;
  return GetParam().as_root && access("/sys/fs/cgroup/memory/tasks", W_OK) == 0 ? "cgroup-v1" : "";
}

bool RunFixture::must_have_cgroup() {
  return required_mechanism().starts_with("cgroup");
}

std::string RunFixture::venv() const {
  return geteuid() == 0 ? (tools_.path() / "venv").string() : kVenv;
}

Invocation RunFixture::invocation(const std::string& code, const Arguments& arguments) const {
  folder.write(script_name, code);
  const bool is_copy = geteuid() == 0 || !has_own_gvisor;
  Invocation call{
      .argv = {is_copy ? tools_.path() / "bin/importgate" : fs::path(importgate_program()), "run",
               script_name},
      .directory = folder.path()};
  call.argv.insert(call.argv.end(), arguments.begin(), arguments.end());
  for (const auto& [flag, usual] : {std::pair<std::string, std::string>{"--policy", "none"},
                                    {"--python", venv()},
                                    {"--min-isolation", GetParam().tier}}) {
    if (std::ranges::count(arguments, flag) == 0) call.argv.insert(call.argv.end(), {flag, usual});
  }
  if (GetParam().is_pooled) call.argv.emplace_back("--as-from-a-pool");
  call.prepare = [tools = tools_.path(), has_gvisor = has_own_gvisor,
                  as_root = GetParam().as_root] {
    if (geteuid() != 0) return;
    expose_tools(tools, has_gvisor);
    if (!as_root) become_ordinary_user();
  };
  return call;
}

RunResult RunFixture::run(const std::string& code, Arguments arguments) const {
  arguments.insert(arguments.end(), {"--format", "json"});
  RunResult result(Process(invocation(code, arguments)).wait());
  // A stronger tier standing in for a broken one would pass every other check.
  if (result["/ran"] == "true") {
    EXPECT_EQ(result["/record/isolation"], GetParam().tier);
    EXPECT_EQ(result["/record/pool"] != "null", GetParam().is_pooled && !must_start_cold);
    if (const std::string required = required_mechanism(); !required.empty()) {
      EXPECT_EQ(result["/record/limits_enforced_by"], required);
    }
  }
  return result;
}

std::string RunFixture::output_of(const std::string& code, const Arguments& arguments) const {
  const RunResult result = run(code, arguments);
  EXPECT_EQ(result["/status"], "completed") << result.text();
  EXPECT_EQ(result["/stderr"], "");
  return result["/stdout"];
}

}  // namespace importgate::test
