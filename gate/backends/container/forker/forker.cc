// The library that makes an interpreter a template: see protocol.h.
//
//   template ── clone, sharing its memory ── process 1: builds the walls, becomes the supervisor
//                                              └── fork ── process 2: goes back into Python
//
// So the interpreter's page tables are copied once for each sandbox, and not twice.
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <exception>

#include "gate/backends/container/forker/enclose.h"
#include "gate/backends/container/forker/protocol.h"
#include "gate/base/exec.h"
#include "gate/base/message_with_fds.h"
#include "gate/base/wire.h"
#include "gate/guest/confine.h"
#include "gate/guest/protocol.h"

// Of Python's stable ABI.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" void PyOS_BeforeFork();
extern "C" void PyOS_AfterFork_Child();
// NOLINTEND(readability-identifier-naming)

namespace importgate::forker {
namespace {

constexpr int kNamespaces =
    CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS;

// Standard output, standard error and the control socket.
using InterpreterFds = std::array<int, 3>;

// What the template and process 1 share, while the template is held.
struct ForkState {
  const Plan& plan;
  std::vector<Fd>& order;
  InterpreterFds interpreter_fds{};
  std::jmp_buf in_interpreter{};
  // Unless this is set, process 1 may have died with the shared heap half changed.
  bool is_heap_released = false;
};

// Returns in the interpreter alone. What process 1 still holds at its exec would stay allocated in
// the template, so it holds nothing but descriptors.
void split_into_two(ForkState& state) {
  enclose(state.plan, std::span(state.order).subspan(kFirstCgroupFile));
  const FdPair out = make_pipe();
  const FdPair err = make_pipe();
  const FdPair control = make_socket_pair();
  if (checked(fork(), "fork") == 0) {
    state.interpreter_fds = {dup(out.theirs.get()), dup(err.theirs.get()),
                             dup(control.theirs.get())};
    return;
  }
  const int diagnostics = state.order[kDiagnostics].get();
  static_assert(guest::kFirstAdoptedFd == 3);
  arrange_fds({state.order[kGateChannel].get(), diagnostics, diagnostics, control.ours.get(),
               out.ours.get(), err.ours.get()});
  state.is_heap_released = true;
  std::array<char*, 2> argv{const_cast<char*>(guest::kSupervisorPath), nullptr};
  execve(argv[0], argv.data(), &argv.back());
  _exit(127);
}

int be_process_one(void* shared) {
  ForkState& state = *static_cast<ForkState*>(shared);
  try {
    split_into_two(state);
  } catch (const std::exception& error) {
    dprintf(state.order[kDiagnostics].get(), "%s\n", error.what());
    return 1;
  }
  // Back to its copy of the template's stack, where Python's frames are.
  std::longjmp(state.in_interpreter, 1);  // NOLINT(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
}

class Forker {
 public:
  explicit Forker(Plan plan) : plan_(std::move(plan)) {}

  // Returns in each new interpreter, and never in the template.
  InterpreterFds serve() {
    while (true) {
      polled_.reserve(children_.size() + 1);
      while (!reap_or_find_order(guest::kTemplateFd)) {
      }
      std::optional<MessageWithFds> order = receive_with_fds(guest::kTemplateFd, 1);
      if (!order) _exit(0);
      if (order->fds.size() < kFirstCgroupFile) throw wire::Malformed("an order is incomplete");
      ForkState state{plan_, order->fds};
      if (fork_sandbox(state, order->fds[kLifeline])) return state.interpreter_fds;
    }
  }

 private:
  struct Child {
    pid_t pid;
    Fd lifeline;
  };

  // Waits once, and gives whether an order has come. It takes no memory from the heap.
  bool reap_or_find_order(int orders) {
    polled_.assign(1, {orders, POLLIN, 0});
    for (const Child& child : children_) polled_.push_back({child.lifeline.get(), POLLIN, 0});
    checked(TEMP_FAILURE_RETRY(poll(polled_.data(), polled_.size(), -1)), "poll");
    for (std::size_t i = children_.size(); i > 0; --i) {
      if (polled_[i].revents == 0) continue;
      kill(children_[i - 1].pid, SIGKILL);
      wait_for(children_[i - 1].pid);
      std::swap(children_[i - 1], children_.back());
      children_.pop_back();
    }
    return polled_[0].revents != 0;
  }

  // The heap is not fit for another fork. But the template's end would be that of all its
  // sandboxes, so it outlasts them.
  [[noreturn]] void retire(ForkState& failed) {
    close(guest::kTemplateFd);
    for (Fd& fd : failed.order) fd.close();
    while (!children_.empty()) reap_or_find_order(-1);
    _exit(1);
  }

  // True in the new interpreter.
  bool fork_sandbox(ForkState& state, Fd& lifeline) {
    // NOLINTNEXTLINE(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
    if (setjmp(state.in_interpreter) != 0) return true;
    int pidfd = -1;
    const pid_t pid =
        clone(be_process_one, stack_.data() + stack_.size(),
              kNamespaces | CLONE_VM | CLONE_VFORK | CLONE_PIDFD | SIGCHLD, &state, &pidfd);
    if (pid < 0) {
      dprintf(state.order[kDiagnostics].get(), "make the namespaces: %m\n");
      return false;
    }
    if (!state.is_heap_released) retire(state);
    adopt(pid, Fd(pidfd), std::move(lifeline));
    return false;
  }

  void adopt(pid_t pid, const Fd& pidfd, Fd lifeline) {
    const Child& child = children_.emplace_back(Child{pid, std::move(lifeline)});
    try {
      send_with_fds(child.lifeline.get(), "!", {pidfd.get()});
    } catch (const std::exception&) {
      shutdown(child.lifeline.get(), SHUT_RDWR);
    }
  }

  Plan plan_;
  std::vector<Child> children_;
  std::vector<pollfd> polled_;
  std::vector<std::max_align_t> stack_ = std::vector<std::max_align_t>(8192);
};

void serve_orders() {
  const std::optional<MessageWithFds> plan_message =
      receive_with_fds(guest::kTemplateFd, kMaxPlanBytes);
  if (!plan_message) _exit(0);
  const auto plan = wire::Frame{Plan::kType, plan_message->bytes}.as<Plan>();
  // Once for all: no Python runs in the template after this.
  PyOS_BeforeFork();
  const auto [out, err, control] = Forker(plan).serve();
  static_assert(guest::kHandshakeFd == 3);
  arrange_fds({checked(open("/dev/null", O_RDONLY), "open /dev/null"), out, err, control});
  guest::limit_script(plan.process_rlimit);
  PyOS_AfterFork_Child();
}

}  // namespace
}  // namespace importgate::forker

// Called with the interpreter's lock held, by a process with one thread. Returns in each forked
// interpreter, inside its walls.
extern "C" [[gnu::visibility("default")]] void importgate_serve_orders() {
  try {
    importgate::forker::serve_orders();
  } catch (const std::exception& error) {
    dprintf(STDERR_FILENO, "%s\n", error.what());
    _exit(1);
  }
}
