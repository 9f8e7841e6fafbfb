// `doctor` and the floor, on machines that lack something. Each lack is real, but confined to the
// process under test.
#include <gmock/gmock.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "gate/base/posix.h"
#include "gate/runtime/host_program.h"
#include "tests/support/run_fixture.h"

namespace importgate::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

class Machine : public RunFixture {
 protected:
  Finished on_machine(Invocation call, const std::function<void()>& change) const {
    call.prepare = [&, usual = call.prepare] {
      usual();
      change();
    };
    return Process(call).wait();
  }

  Finished doctor(const std::function<void()>& change) const {
    Invocation call = invocation("");
    call.argv = {call.argv[0], "doctor", "--python", venv()};
    return on_machine(call, change);
  }

  // A run is refused, and both it and `doctor` give the remedy.
  void expect_remedy(const std::function<void()>& change, const std::string& remedy) const {
    const RunResult result(on_machine(invocation("print('ran')", {"--format", "json"}), change));
    EXPECT_EQ(result["/ran"], "false");
    EXPECT_EQ(result["/refusal/reason"], "isolation");
    EXPECT_THAT(result["/refusal/message"], HasSubstr(remedy));
    const Finished report = doctor(change);
    EXPECT_EQ(report.status, 1);
    EXPECT_THAT(report.out, HasSubstr(remedy));
  }

  std::function<void()> with_only(const std::string& program) const {
    fs::create_directory(folder.path() / "bin");
    fs::create_symlink(find_program(program).value(), folder.path() / "bin" / program);
    return [path = folder.path() / "bin"] { setenv("PATH", path.c_str(), 1); };
  }
};
INSTANTIATE_TEST_SUITE_P(, Machine, testing::Values(Setting{"kernel"}), setting_name);

TEST_P(Machine, ThatHasEverything) {
  const Finished report = doctor([] {});
  EXPECT_EQ(report.status, 0) << report.out;
  EXPECT_THAT(report.out, HasSubstr("read-only  /usr/lib\n"));
  EXPECT_THAT(report.out, HasSubstr("site-packages as /importgate/venv/"));
  EXPECT_THAT(report.out, HasSubstr("ok         limits memory"));
  EXPECT_THAT(report.out, Not(HasSubstr("FAILED")));
  EXPECT_THAT(report.out, HasSubstr("gVisor     runsc version v0.0.0-2026"));
  EXPECT_THAT(report.out, Not(HasSubstr("is old")));
  EXPECT_THAT(report.out, testing::AnyOf(HasSubstr("Delegate=yes"), HasSubstr("by: cgroup-v2")));
}

TEST_P(Machine, WithAnOldGvisor) {
  has_own_gvisor = false;
  const Finished report = doctor([] {});
  EXPECT_EQ(report.status, 0) << report.out;
  EXPECT_THAT(report.out, HasSubstr("(" + find_program("runsc").value() + ")\n"));
  EXPECT_THAT(report.out, HasSubstr("This gVisor is old"));
  EXPECT_THAT(report.out, HasSubstr("make gvisor"));
}

TEST_P(Machine, WithoutRunsc) {
  has_own_gvisor = false;
  const auto change = with_only("bwrap");
  expect_remedy(change, "apt-get install bubblewrap runsc");
  const auto lowered =
      on_machine(invocation("print('ran')", {"--min-isolation", "container"}), change);
  EXPECT_EQ(lowered.out, "ran\n");
}

TEST_P(Machine, WithoutBubblewrap) {
  expect_remedy(with_only("runsc"), "apt-get install bubblewrap");
}

TEST_P(Machine, WithUserNamespacesOff) {
  expect_remedy(
      [] {
        const std::string map = "1 " + std::to_string(geteuid()) + " 1";
        prctl(PR_SET_DUMPABLE, 1);
        checked(unshare(CLONE_NEWUSER), "unshare");
        write_small_file("/proc/self/uid_map", map);
        // The setting belongs to the namespace that was just made.
        write_small_file("/proc/sys/user/max_user_namespaces", "0");
      },
      "user.max_user_namespaces");
}

TEST_P(Machine, InsideAnUnprivilegedContainer) {
  expect_remedy(
      [] {
        scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
        const scmp_arg_cmp new_user{0, SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER};
        for (const int call : {SCMP_SYS(clone), SCMP_SYS(unshare)}) {
          seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(EPERM), call, 1, &new_user);
        }
        checked(seccomp_load(filter), "seccomp");
      },
      "docs/reference/containers.md");
}

// The walls are tried from the inside: a launcher that leaves one out does not get a script.
TEST_P(Machine, WhoseBubblewrapIgnoresASizeLimit) {
  has_own_gvisor = false;
  const auto script =
      folder.write("bin/bwrap", "#!/bin/bash\nexec " + find_program("bwrap").value() +
                                    " \"${@/#268435456/999999999}\"\n");
  fs::permissions(script, fs::perms::all);
  const RunResult result(
      on_machine(invocation("print('ran')", {"--format", "json", "--min-isolation", "container"}),
                 [&] { setenv("PATH", script.parent_path().c_str(), 1); }));
  EXPECT_EQ(result["/ran"], "false");
  EXPECT_THAT(result["/refusal/message"], HasSubstr("/workspace has no size limit"));
}

}  // namespace
}  // namespace importgate::test
