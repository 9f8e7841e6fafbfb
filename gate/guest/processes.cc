#include "gate/guest/processes.h"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "gate/base/exec.h"
#include "gate/base/message_with_fds.h"
#include "gate/base/process_stat.h"
#include "gate/guest/confine.h"
#include "gate/guest/input_file.h"

namespace importgate::guest {
namespace {

void check_readable(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) {
    throw std::runtime_error(
        "the sandbox's user cannot read " + path +
        ", its name for part of the interpreter or venv: let all users read that (chmod -R o+rX)");
  }
}

void become(const Setup& setup, const std::vector<std::string>& argv,
            const std::vector<std::string>& environment, const std::string& folder) {
  // A template's limits would bind its sandboxes taken together.
  if (!setup.is_template()) limit_script(setup.process_rlimit);
  checked(setresuid(kScriptId, kScriptId, kScriptId), "become the script's user");
  drop_capabilities();
  for (const std::string& path : setup.runtime_paths) check_readable(path);
  checked(chdir(folder.c_str()), "enter " + folder);
  // The keeper has reset the others.
  signal(SIGPIPE, SIG_DFL);
  unblock_signals();
  execve(argv.at(0).c_str(), c_strings(argv).data(), c_strings(environment).data());
  throw_errno("start " + argv[0]);
}

// A signal takes a moment. Some processes never show its effect, such as a parent that waits in
// vfork.
void await(const auto& has_happened) {
  const auto deadline = Clock::now() + std::chrono::milliseconds(200);
  while (!has_happened() && Clock::now() < deadline) usleep(100);
}

}  // namespace

Processes::Processes(const Setup& setup)
    : setup_(setup),
      child_signals_(watch_signals({SIGCHLD})),
      proc_(open_at(AT_FDCWD, "/proc", O_RDONLY | O_DIRECTORY)) {}

std::shared_ptr<Child> Processes::start(const std::vector<std::string>& argv,
                                        const std::vector<std::string>& environment,
                                        bool has_control, const std::string& folder, Fd input) {
  FdPair out = make_pipe();
  FdPair err = make_pipe();
  FdPair control = has_control ? make_socket_pair() : FdPair();
  if (!input) input = Fd(checked(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null"));
  static_assert(kHandshakeFd == 3);
  std::vector<int> fds{input.get(), out.theirs.get(), err.theirs.get()};
  if (has_control) fds.push_back(control.theirs.get());
  static_assert(kTemplateFd == 4);
  const Fd orders(setup_.template_fd);
  if (orders) fds.push_back(orders.get());

  const pid_t pid = fork_child([&] {
    arrange_fds(fds);
    become(setup_, argv, environment, folder);
  });
  return add({.pid = pid,
              .pipes = {std::move(out.ours), std::move(err.ours)},
              .control = std::move(control.ours)});
}

std::shared_ptr<Child> Processes::add(Child child) {
  for (const Fd& pipe : child.pipes) checked(fcntl(pipe.get(), F_SETFL, O_NONBLOCK), "fcntl");
  auto shared = std::make_shared<Child>(std::move(child));
  return children_[shared->pid] = shared;
}

std::shared_ptr<Child> Processes::start_interpreter() {
  std::vector<std::string> environment = setup_.interpreter_environment;
  environment.insert(environment.end(), setup_.environment.begin(), setup_.environment.end());
  return start(setup_.argv, environment, true);
}

std::shared_ptr<Child> Processes::first_interpreter() {
  if (setup_.adopts_interpreter) {
    return add({.pid = kAdoptedPid,
                .pipes = {Fd(kFirstAdoptedFd + 1), Fd(kFirstAdoptedFd + 2)},
                .control = Fd(kFirstAdoptedFd)});
  }
  // Libraries notice a fork by the change of pid, so a template must not have its children's pid.
  if (setup_.is_template()) wait_for(fork_child([] {}));
  return start_interpreter();
}

std::shared_ptr<Child> Processes::fork_from(const Child& server) try {
  FdPair out = make_pipe();
  FdPair err = make_pipe();
  FdPair control = make_socket_pair();
  // The last input may have stopped it.
  ::kill(server.pid, SIGCONT);
  send_with_fds(server.control.get(), "!",
                {out.theirs.get(), err.theirs.get(), control.theirs.get()});
  pid_t pid = -1;
  const std::string answer = read_some(server.control.get(), sizeof pid);
  if (answer.size() == sizeof pid) std::memcpy(&pid, answer.data(), sizeof pid);
  if (pid <= 1) return nullptr;
  return add({.pid = pid,
              .pipes = {std::move(out.ours), std::move(err.ours)},
              .control = std::move(control.ours)});
} catch (const std::system_error&) {
  return nullptr;
}

std::shared_ptr<Child> Processes::start_shell(const Start& command) {
  // SIGHUP is ignored for the reason given in `freeze`.
  const std::vector<std::string> argv{"/bin/sh", "-c", R"(trap '' HUP; exec /bin/sh -c -- "$0")",
                                      command.text};
  // Of two values for a name, the shell takes the later.
  std::vector<std::string> environment = setup_.environment;
  environment.insert(environment.end(), command.variables.begin(), command.variables.end());
  return start(argv, environment, false, std::string(kWorkspace) + "/" + command.working_folder,
               command.has_stdin ? InputFile::open_and_unlink() : Fd());
}

bool Processes::reap_one(pid_t which, int options) {
  int status = 0;
  const pid_t reaped = TEMP_FAILURE_RETRY(waitpid(which, &status, options | __WALL));
  if (const auto child = children_.extract(reaped)) child.mapped()->wait_status = status;
  return reaped > 0;
}

bool Processes::reap() {
  read_some(fd(), sizeof(signalfd_siginfo));
  bool has_reaped = false;
  while (reap_one(-1, WNOHANG)) has_reaped = true;
  return has_reaped;
}

std::set<pid_t> Processes::list() const {
  std::set<pid_t> pids;
  for (const std::string& name : list_folder(proc_.get(), ".")) {
    if (const auto pid = leading_number(name); pid > 1U) pids.insert(static_cast<pid_t>(*pid));
  }
  return pids;
}

char Processes::state_of(pid_t pid) const {
  const auto stat = read_process_stat(proc_.get(), std::to_string(pid));
  return stat ? stat->state : 'Z';
}

void Processes::kill_all() {
  // Again after each death, in case a fork slipped past the signal.
  do {
    ::kill(-1, SIGKILL);
  } while (reap_one(-1, 0));
}

void Processes::kill(Child& child) {
  if (child.wait_status) return;
  ::kill(child.pid, SIGKILL);
  reap_one(child.pid, 0);
}

void Processes::kill_all_but(const std::set<pid_t>& spared) {
  freeze();
  await([&] {
    bool all_are_dead = true;
    for (const pid_t pid : list()) {
      if (spared.contains(pid)) continue;
      // Even a zombie may have threads that run.
      ::kill(pid, SIGKILL);
      all_are_dead &= state_of(pid) == 'Z';
    }
    return all_are_dead;
  });
  freeze();
}

void Processes::freeze() {
  // Whenever a process is reaped from a group that has stopped members, gVisor sends the rest
  // SIGHUP and SIGCONT. So a session's processes ignore SIGHUP, and are stopped again after
  // SIGCONT.
  await([&] {
    ::kill(-1, SIGSTOP);
    const bool all_are_still = std::ranges::all_of(list(), [&](pid_t pid) {
      const char state = state_of(pid);
      return state == 'T' || state == 'Z';
    });
    return !reap() && all_are_still;
  });
}

void Processes::thaw() {
  ::kill(-1, SIGCONT);
}

}  // namespace importgate::guest
