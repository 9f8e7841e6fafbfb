// Makes an interpreter that has had no script fork a copy of itself for each input of a batch.
//
//   supervisor                     server
//   one byte and three descriptors  ->   forks an interpreter with them as 1, 2 and kHandshakeFd
//                                   <-   its process id, or -1
//
// The fork is made by a go-between that shares the server's memory, and ends at once. So the
// supervisor becomes the copy's parent, and has its wait status from the kernel.
#include <sched.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <cstddef>
#include <cstring>

#include "gate/guest/protocol.h"

// Of Python's stable ABI.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" void PyOS_BeforeFork();
extern "C" void PyOS_AfterFork_Child();
// NOLINTEND(readability-identifier-naming)

namespace {

using importgate::guest::kHandshakeFd;
using Descriptors = std::array<int, 3>;

struct Fork {
  std::jmp_buf in_copy;
  pid_t pid;
};

Descriptors receive_order() {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Descriptors))> control{};
  msghdr message{nullptr, 0, &data, 1, control.data(), control.size(), 0};
  const ssize_t count = TEMP_FAILURE_RETRY(recvmsg(kHandshakeFd, &message, 0));
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (count != 1 || header == nullptr || header->cmsg_len != CMSG_LEN(sizeof(Descriptors)))
    _exit(1);
  Descriptors fds{};
  std::memcpy(fds.data(), CMSG_DATA(header), sizeof fds);
  return fds;
}

int go_between(void* shared) {
  Fork& state = *static_cast<Fork*>(shared);
  const pid_t pid = fork();
  // Back to its copy of the server's stack, where Python's frames are.
  // NOLINTNEXTLINE(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
  if (pid == 0) std::longjmp(state.in_copy, 1);
  state.pid = pid;
  return 0;
}

// As `fork`.
pid_t fork_orphan() {
  static std::array<std::max_align_t, 4096> stack;
  Fork state{{}, -1};
  // NOLINTNEXTLINE(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
  if (setjmp(state.in_copy) != 0) return 0;
  const pid_t between =
      clone(go_between, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | SIGCHLD, &state);
  if (between > 0) TEMP_FAILURE_RETRY(waitpid(between, nullptr, 0));
  return state.pid;
}

}  // namespace

// Called with the interpreter's lock held, by a process with one thread. Returns in each copy.
extern "C" void importgate_serve_batch() {
  // Once for all: no Python runs in the server after this.
  PyOS_BeforeFork();
  while (true) {
    const Descriptors fds = receive_order();
    const pid_t pid = fork_orphan();
    if (pid == 0) {
      static_assert(kHandshakeFd == 3);
      for (int target = 1; const int fd : fds) dup2(fd, target++);
    } else if (write(kHandshakeFd, &pid, sizeof pid) != sizeof pid) {
      _exit(1);
    }
    for (const int fd : fds) close(fd);
    if (pid == 0) break;
  }
  setsid();
  PyOS_AfterFork_Child();
}
