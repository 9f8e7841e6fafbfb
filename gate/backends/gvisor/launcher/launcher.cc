// See protocol.h.
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include "gate/backends/gvisor/launcher/protocol.h"
#include "gate/base/exec.h"
#include "gate/base/message_with_fds.h"
#include "gate/base/text.h"

namespace importgate::launcher {
namespace {

using Arguments = std::vector<std::string>;

// All in a tmpfs that goes with the sandbox.
constexpr const char* kPanicLog = "/tmp/panic";
constexpr const char* kPidFile = "/tmp/pid";
constexpr const char* kImageFolder = "/tmp/image";
constexpr unsigned long kInert = MS_NOSUID | MS_NODEV | MS_NOEXEC;

// `runsc --rootless` would start itself again for this, and cannot restore. The mounts that
// bubblewrap made read-only are locked in the new namespace.
void become_root_of_new_namespaces() {
  const std::string user = "0 " + std::to_string(geteuid()) + " 1\n";
  const std::string group = "0 " + std::to_string(getegid()) + " 1\n";
  checked(unshare(CLONE_NEWUSER | CLONE_NEWNS), "make namespaces for gVisor");
  write_small_file("/proc/self/uid_map", user);
  write_small_file("/proc/self/setgroups", "deny");
  write_small_file("/proc/self/gid_map", group);
}

class Runsc {
 public:
  explicit Runsc(const Arguments& flags)
      : argv_{kRunscPath, "--root=/tmp/state", std::string("--panic-log=") + kPanicLog} {
    argv_.insert(argv_.end(), flags.begin(), flags.end());
  }

  // Gives whether it succeeded. If not, runsc has said why. `extra` becomes its descriptor 3.
  bool call(const Arguments& command, const Fd& extra = {}) const {
    Spawn child{kRunscPath, argv_, {}, {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}};
    child.argv.insert(child.argv.end(), command.begin(), command.end());
    child.argv.emplace_back("sandbox");
    if (extra) child.fds.push_back(extra.get());
    return wait_for(spawn(child)) == 0;
  }

  // Gives the kernel's process, once runsc itself has gone and freed its memory; or else 0.
  pid_t start(Arguments command, const Fd& extra = {}) const {
    command.insert(command.end(), {"--detach", std::string("--bundle=") + kBundle,
                                   std::string("--pid-file=") + kPidFile});
    if (!call(command, extra)) return 0;
    return static_cast<pid_t>(leading_number(read_small_file(kPidFile).value_or("")).value());
  }

 private:
  Arguments argv_;
};

bool save_when_told(const Runsc& runsc, const Fd& orders) {
  if (!receive_with_fds(orders.get(), 1)) return false;
  checked(mkdir(kImageFolder, 0755), "make the image's folder");
  checked(mount("image", kImageFolder, "tmpfs", kInert, "mode=755"), "mount the image's folder");
  // Compression would triple the cost of a restore.
  return runsc.call(
      {"checkpoint", "--compression=none", std::string("--image-path=") + kImageFolder});
}

// The filesystem itself becomes read-only, and no sandbox has the right to change that.
void hand_over_image(const Fd& orders) {
  checked(mount(nullptr, kImageFolder, nullptr, MS_REMOUNT | MS_RDONLY | kInert, nullptr),
          "make the image read-only");
  const Fd image = open_at(AT_FDCWD, kImageFolder, O_RDONLY | O_DIRECTORY);
  checked(umount2(kImageFolder, MNT_DETACH), "detach the image");
  send_with_fds(orders.get(), "!", {image.get()});
}

// The log's first lines have the cause, and the rest is stack traces.
void report_crash(int wait_status) {
  const Fd log = open_at(AT_FDCWD, kPanicLog, O_RDONLY);
  std::string cause = read_some(log.get(), 1024);
  cause = cause.substr(0, cause.find("\n\n"));
  if (cause.empty() && WIFSIGNALED(wait_status)) {
    cause = "it was ended by signal " + std::to_string(WTERMSIG(wait_status));
  }
  if (!cause.empty()) dprintf(STDERR_FILENO, "gVisor crashed: %s\n", cause.c_str());
}

// A kernel that has lost its file server would go on, and find that files have vanished.
int await_end(pid_t kernel) {
  int status = 0;
  if (TEMP_FAILURE_RETRY(wait(&status)) == kernel) return status;
  // The helpers also end when the kernel does, and may be quicker. It then keeps its own status.
  kill(kernel, SIGKILL);
  return wait_for(kernel).value_or(status);
}

// Gives the kernel's wait status, where that is known.
int launch(std::string_view mode, Fd given, const Runsc& runsc) {
  if (mode == kRunRootless) {
    runsc.call({"--rootless", "run", std::string("--bundle=") + kBundle});
    return 0;
  }
  become_root_of_new_namespaces();
  checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "become a subreaper");
  const pid_t kernel =
      mode == kRestore
          ? runsc.start({"restore", "--background=false", "--image-path=/proc/self/fd/3"}, given)
          : runsc.start({"run"});
  if (kernel == 0) return 0;
  if (mode != kCheckpoint) {
    given.close();
    return await_end(kernel);
  }
  if (save_when_told(runsc, given) && wait_for(kernel)) hand_over_image(given);
  return 0;
}

}  // namespace
}  // namespace importgate::launcher

int main(int argc, char** argv) try {
  using namespace importgate;
  prctl(PR_SET_NAME, "gvisor-launcher");
  const launcher::Arguments arguments(argv, argv + argc);
  Fd given(std::stoi(arguments.at(2)));
  const launcher::Runsc runsc({arguments.begin() + 3, arguments.end()});
  // The gate sees the channel close only after this, since the launcher holds the channel too.
  launcher::report_crash(launcher::launch(arguments[1], std::move(given), runsc));
  return 0;
} catch (const std::exception& error) {
  dprintf(STDERR_FILENO, "%s\n", error.what());
  return 1;
}
