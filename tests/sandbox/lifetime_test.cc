// However a run ends, nothing of it stays on the host.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <set>
#include <span>
#include <thread>
#include <utility>

#include "gate/backends/local/cgroup_home.h"
#include "gate/base/process_stat.h"
#include "gate/base/text.h"
#include "tests/support/run_fixture.h"

namespace importgate::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

// Leaves a daemon behind, in a session of its own.
constexpr const char* kLingering = R"(
import os, time
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        print("started")
        time.sleep(120)
    os._exit(0)
)";

std::string proc_file(pid_t pid, const std::string& name) {
  return read_small_file("/proc/" + std::to_string(pid) + "/" + name).value_or("");
}

// Parents before their children, and of two siblings first the one that has children.
std::vector<pid_t> descendants(pid_t ancestor) {
  const Fd proc = open_at(AT_FDCWD, "/proc", O_PATH);
  std::multimap<pid_t, pid_t> children;
  for (const std::string& name : list_folder(proc.get(), ".")) {
    const auto stat = read_process_stat(proc.get(), name);
    if (stat && leading_number(name)) children.emplace(stat->parent, std::stoi(name));
  }
  std::vector<pid_t> found{ancestor};
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto known = std::ssize(found);
    for (auto [child, end] = children.equal_range(found[i]); child != end; ++child) {
      found.push_back(child->second);
    }
    std::sort(found.begin() + known, found.end(), [&](pid_t left, pid_t right) {
      return std::pair(!children.contains(left), left) <
             std::pair(!children.contains(right), right);
    });
  }
  return {found.begin() + 1, found.end()};
}

// What a running gate has on the host.
class Footprint {
 public:
  explicit Footprint(const Process& gate) : pids_(descendants(gate.pid())) {
    EXPECT_GE(pids_.size(), 4U);
    for (const pid_t pid : pids_) {
      exits_.emplace_back(syscall(SYS_pidfd_open, pid, 0));
      for (const char* controller : {"memory", "pids", "cpuacct", ""}) {
        const auto cgroup = own_cgroup_folder(controller, proc_file(pid, "cgroup"),
                                              proc_file(getpid(), "mountinfo"));
        if (cgroup && fs::path(*cgroup).filename().string().starts_with("importgate-")) {
          cgroups_.insert(*cgroup);
        }
      }
    }
  }

  // A template's comes before it.
  pid_t keeper() const { return pids_.at(keepers_ - 1); }
  std::span<const pid_t> sandbox() const { return std::span(pids_).subspan(keepers_); }

  bool has_processes(int patience_ms = 0) const {
    return std::ranges::any_of(exits_,
                               [&](const Fd& exit) { return is_running(exit, patience_ms); });
  }
  bool has_cgroups() const {
    return std::ranges::any_of(cgroups_, [](const auto& path) { return fs::exists(path); });
  }

 private:
  static bool is_keeper(pid_t pid) { return proc_file(pid, "comm") == "sandbox-keeper\n"; }
  static bool is_running(const Fd& exit, int patience_ms) {
    pollfd waiting{exit.get(), POLLIN, 0};
    return exit && poll(&waiting, 1, patience_ms) == 0;
  }

  std::vector<pid_t> pids_;
  std::size_t keepers_ = std::ranges::count_if(pids_, is_keeper);
  std::vector<Fd> exits_;
  std::set<std::string> cgroups_;
};

constexpr int kPatienceMs = 20'000;

class Lifetime : public RunFixture {
 protected:
  Invocation lingering(const std::string& rest, const Arguments& arguments = {}) const {
    return invocation(kLingering + rest, arguments);
  }
};
INSTANTIATE_TEST_SUITE_P(, Lifetime, testing::ValuesIn(every_setting()), setting_name);

TEST_P(Lifetime, TheScriptsExitEndsEverything) {
  Process gate(lingering("time.sleep(4)"));
  ASSERT_TRUE(gate.await_output("started"));
  const Footprint footprint(gate);
  EXPECT_EQ(gate.wait().status, 0);
  EXPECT_FALSE(footprint.has_processes());
  EXPECT_FALSE(footprint.has_cgroups());
}

TEST_P(Lifetime, NoProcessIsRootAndNoMountOrFolderIsMadeOnTheHost) {
  const TempFolder scratch;
  Invocation call = lingering("time.sleep(120)");
  call.prepare = [&, usual = call.prepare] {
    usual();
    for (const char* name : {"TMPDIR", "HOME", "XDG_RUNTIME_DIR"}) {
      setenv(name, scratch.path().c_str(), 1);
    }
  };
  Process gate(call);
  ASSERT_TRUE(gate.await_output("started"));
  const Footprint footprint(gate);
  for (const pid_t pid : footprint.sandbox()) {
    EXPECT_THAT(proc_file(pid, "status"),
                testing::Not(testing::ContainsRegex("\n(Uid|Gid|Groups):[0-9\t ]*[\t ]0[\t \n]")));
  }
  EXPECT_TRUE(footprint.has_cgroups() || !must_have_cgroup());
  // The fixture gives root two mounts of its own, for the venv and gVisor.
  EXPECT_EQ(split_fields(proc_file(gate.pid(), "mountinfo"), '\n').size(),
            split_fields(proc_file(getpid(), "mountinfo"), '\n').size() + (geteuid() == 0 ? 2 : 0));
  EXPECT_TRUE(fs::is_empty(scratch.path()));
  EXPECT_THAT(list_folder(AT_FDCWD, folder.path()), testing::ElementsAre("main.py"));
}

TEST_P(Lifetime, CtrlCStopsTheSandbox) {
  Process gate(lingering("time.sleep(120)"));
  ASSERT_TRUE(gate.await_output("started"));
  const Footprint footprint(gate);
  kill(gate.pid(), SIGINT);
  const Finished finished = gate.wait();
  EXPECT_EQ(finished.status, 128 + SIGINT);
  EXPECT_EQ(finished.err, "importgate: cancelled\n");
  EXPECT_FALSE(footprint.has_processes());
  EXPECT_FALSE(footprint.has_cgroups());
}

TEST_P(Lifetime, AKilledGateLeavesNothing) {
  Process gate(lingering("time.sleep(120)", {"--timeout", "300"}));
  ASSERT_TRUE(gate.await_output("started"));
  const Footprint footprint(gate);
  kill(gate.pid(), SIGKILL);
  EXPECT_FALSE(footprint.has_processes(kPatienceMs));
  EXPECT_FALSE(footprint.has_cgroups());
}

TEST_P(Lifetime, AKilledKeeperTakesTheSandboxAndTheGateClearsItsCgroup) {
  Process gate(lingering("time.sleep(120)", {"--timeout", "300"}));
  ASSERT_TRUE(gate.await_output("started"));
  const Footprint footprint(gate);
  kill(footprint.keeper(), SIGKILL);
  const Finished finished = gate.wait();
  EXPECT_EQ(finished.status, 125);
  EXPECT_THAT(finished.err, HasSubstr("the sandbox was lost"));
  EXPECT_FALSE(footprint.has_cgroups());
  EXPECT_FALSE(footprint.has_processes(kPatienceMs));
}

TEST_P(Lifetime, TheNextRunClearsTheCgroupOfAKeeperThatWasKilledWithItsGate) {
  Process gate(lingering("time.sleep(120)", {"--timeout", "300"}));
  ASSERT_TRUE(gate.await_output("started"));
  const Footprint footprint(gate);
  kill(gate.pid(), SIGSTOP);
  kill(footprint.keeper(), SIGKILL);
  kill(gate.pid(), SIGKILL);
  gate.wait();
  EXPECT_FALSE(footprint.has_processes(kPatienceMs));
  EXPECT_EQ(output_of("print(1)"), "1\n");
  EXPECT_FALSE(footprint.has_cgroups());
}

TEST_P(Lifetime, TheDeadlineHoldsWhileTheGateIsStopped) {
  // The output is more than the channel holds.
  Process gate(lingering("time.sleep(1)\nprint('x' * 900_000)\ntime.sleep(4)\nprint('late')",
                         {"--timeout", "3"}));
  ASSERT_TRUE(gate.await_output("started"));
  kill(gate.pid(), SIGSTOP);
  std::this_thread::sleep_for(std::chrono::seconds(6));
  kill(gate.pid(), SIGCONT);
  const Finished finished = gate.wait();
  EXPECT_EQ(finished.status, 124);
  EXPECT_EQ(finished.out.find("late"), std::string::npos);
}

TEST_P(Lifetime, ASlowReaderCostsTheScriptNoTime) {
  Process gate(invocation("print('x' * 900_000)", {"--timeout", "3"}));
  ASSERT_TRUE(gate.await_output("x"));
  std::this_thread::sleep_for(std::chrono::seconds(5));
  const Finished finished = gate.wait();
  EXPECT_EQ(finished.status, 0) << finished.err;
  EXPECT_EQ(finished.out.size(), 900'001U);
}

}  // namespace
}  // namespace importgate::test
