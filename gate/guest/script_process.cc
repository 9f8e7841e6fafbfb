#include "gate/guest/script_process.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "gate/base/exec.h"

namespace importgate::guest {
namespace {

constexpr rlim_t kOpenFiles = 1024;

void set_limit(int resource, rlim_t most) {
  rlimit limit{};
  checked(getrlimit(resource, &limit), "getrlimit");
  limit.rlim_cur = limit.rlim_max = std::min(most, limit.rlim_max);
  checked(setrlimit(resource, &limit), "setrlimit");
}

void become_script_user() {
  checked(setresuid(kScriptId, kScriptId, kScriptId), "become the script's user");
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> none{};
  checked(syscall(SYS_capset, &header, none.data()), "drop capabilities");
}

void check_readable(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) {
    throw std::runtime_error(
        "the sandbox's user cannot read " + path +
        ", its name for part of the interpreter or venv: let all users read that (chmod -R o+rX)");
  }
}

void become_interpreter(const Setup& setup) {
  // In a container the supervisor has the script's uid, and counts. Under gVisor this process was
  // born root's, and does not.
  set_limit(RLIMIT_NPROC, getuid() == kScriptId ? setup.processes + 1 : setup.processes - 1);
  set_limit(RLIMIT_NOFILE, kOpenFiles);
  set_limit(RLIMIT_CORE, 0);
  checked(setsid(), "setsid");
  become_script_user();
  for (const std::string& path : setup.runtime_paths) check_readable(path);
  checked(chdir(kWorkspace), "chdir");
  reset_signals();
  execve(setup.argv.at(0).c_str(), c_strings(setup.argv).data(),
         c_strings(setup.environment).data());
  throw_errno("start " + setup.argv[0]);
}

}  // namespace

ScriptProcess::ScriptProcess(const Setup& setup) : child_signals_(watch_signals({SIGCHLD})) {
  FdPair out = make_pipe();
  FdPair err = make_pipe();
  FdPair handshake = make_socket_pair();
  const Fd nothing(checked(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null"));

  pid_ = fork_child([&] {
    static_assert(kHandshakeFd == 3);
    arrange_fds({nothing.get(), out.theirs.get(), err.theirs.get(), handshake.theirs.get()});
    become_interpreter(setup);
  });
  out.theirs.close();
  err.theirs.close();
  handshake.theirs.close();
  handshake_ = std::move(handshake.ours);
  streams_ = {Stream{std::move(out.ours), false}, Stream{std::move(err.ours), true}};
  for (const Stream& stream : streams_) {
    checked(fcntl(stream.pipe.get(), F_SETFL, O_NONBLOCK), "fcntl");
  }

  if (read_some(handshake_.get(), 1).empty()) {
    kill_all();
    throw std::runtime_error("the interpreter did not start in the sandbox: " +
                             read_some(streams_[1].pipe.get(), 4096));
  }
}

bool ScriptProcess::relay(Stream& stream, Channel& gate) {
  std::string bytes = read_some(stream.pipe.get(), kChunkBytes);
  if (bytes.empty()) return false;
  bytes.resize(std::min<std::uint64_t>(bytes.size(), stream.room));
  stream.room -= bytes.size();
  if (!bytes.empty()) gate.send(Output{stream.is_stderr, std::move(bytes)});
  return true;
}

bool ScriptProcess::reap(int options) {
  int status = 0;
  const pid_t reaped = TEMP_FAILURE_RETRY(waitpid(-1, &status, options | __WALL));
  if (reaped == pid_ && !wait_status_) wait_status_ = status;
  return reaped > 0;
}

void ScriptProcess::kill_all() {
  // Again after each death, in case a fork slipped past the signal.
  do {
    kill(-1, SIGKILL);
  } while (reap(0));
}

Exited ScriptProcess::run(const Start& start, Channel& gate) {
  for (Stream& stream : streams_) stream.room = start.output_bytes + 1;
  const auto deadline = Clock::now() + std::chrono::milliseconds(start.timeout_ms);
  write_all(handshake_.get(), "!");
  handshake_.close();

  std::array<pollfd, 5> fds{{{streams_[0].pipe.get(), POLLIN, 0},
                             {streams_[1].pipe.get(), POLLIN, 0},
                             {child_signals_.get(), POLLIN, 0},
                             {gate.fd(), POLLIN, 0},
                             {guard_.fd(), POLLIN, 0}}};
  while (!wait_status_ && Clock::now() < deadline) {
    checked(TEMP_FAILURE_RETRY(poll(fds.data(), fds.size(), milliseconds_until(deadline))), "poll");
    for (std::size_t i = 0; i < streams_.size(); ++i) {
      const bool hung_up = (fds[i].revents & POLLHUP) != 0;
      if (fds[i].revents != 0 && !relay(streams_[i], gate) && hung_up) fds[i].fd = -1;
    }
    if (fds[2].revents != 0) {
      read_some(child_signals_.get(), sizeof(signalfd_siginfo));
      while (reap(WNOHANG)) {
      }
    }
    if (fds[3].revents != 0) throw ChannelClosed();
    if (fds[4].revents != 0) guard_.relay_one(gate);
  }

  const bool timed_out = !wait_status_;
  kill_all();
  for (Stream& stream : streams_) {
    while (relay(stream, gate)) {
    }
  }
  return {wait_status_.value(), timed_out};
}

}  // namespace importgate::guest
