#include "gate/backends/local/local_instance.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "gate/backends/local/cgroup_folder.h"
#include "gate/base/exec.h"
#include "gate/base/text.h"
#include "gate/sandbox/guest_client.h"

namespace importgate {

namespace embedded {
std::string_view keeper();
}

namespace {

// Bubblewrap wrote this before it started the supervisor.
int first_pid(const Fd& info) {
  constexpr std::string_view kKey = "\"child-pid\":";
  const std::string text = read_some(info.get(), 4096);
  const std::size_t at = text.find(kKey);
  const auto pid =
      at == std::string::npos ? std::nullopt : leading_number(text.substr(at + kKey.size()));
  if (!pid) throw wire::Malformed("bubblewrap did not name its first process");
  return static_cast<int>(*pid);
}

}  // namespace

LocalInstance::LocalInstance(keeper::Plan plan, std::vector<int> fds, int cancel_fd,
                             std::shared_ptr<const Template> origin)
    : origin_(std::move(origin)), cgroups_(plan.cgroups) {
  FdPair to_guest = make_socket_pair();
  FdPair to_keeper = make_socket_pair();
  // A pipe could be opened again through /proc.
  FdPair diagnostics = make_socket_pair();
  FdPair info = plan.origin == keeper::Origin::command ? make_pipe() : FdPair();
  guest_.emplace(std::move(to_guest.ours), cancel_fd);
  keeper_.emplace(std::move(to_keeper.ours));
  diagnostics_ = std::move(diagnostics.ours);
  info_ = std::move(info.ours);
  // They are read only at the end. Until then, a full socket must hold nobody up.
  const int errors = diagnostics.theirs.get();
  checked(fcntl(errors, F_SETFL, O_NONBLOCK), "fcntl");
  checked(fcntl(diagnostics_.get(), F_SETFL, O_NONBLOCK), "fcntl");

  // One copy for all keepers.
  static const Fd kProgram = make_memory_file("importgate-keeper", embedded::keeper());
  static_assert(keeper::kProgramFd == 3 && keeper::kFirstSandboxFd == 4);
  if (info_) fds.insert(fds.begin(), info.theirs.get());
  fds.insert(fds.begin(), {to_keeper.theirs.get(), errors, errors, kProgram.get(),
                           to_guest.theirs.get(), errors, errors});
  keeper_pid_ = spawn({.program = "/proc/self/fd/" + std::to_string(keeper::kProgramFd),
                       .argv = {"sandbox-keeper"},
                       .fds = fds});
  to_keeper.theirs.close();
  plan.fd_count = fds.size() - keeper::kFirstSandboxFd;
  plan.cgroup_name = cgroup_name_ = new_cgroup_name(keeper_pid_);
  plan.start_up_ms = (kStepTime + kStallAllowance).count();
  keeper_->offer(plan);
}

LocalInstance::~LocalInstance() {
  if (keeper_pid_ < 0) return;
  begin_destroying();
  reap_keeper();
}

template <wire::Record Reply, wire::Record Question>
Reply LocalInstance::ask_keeper(const Question& question) {
  if (keeper_pid_ < 0 || ending_.usage) throw ChannelClosed();
  keeper_->offer(question);
  while (true) {
    if (const auto reply = receive_from_keeper()) return reply->template as<Reply>();
  }
}

std::optional<wire::Frame> LocalInstance::receive_from_keeper() try {
  if (is_keeper_silent_) throw ChannelClosed();
  wire::Frame frame = keeper_->receive();
  if (frame.is<keeper::Ended>()) {
    ending_.usage = frame.as<keeper::Ended>().usage;
    throw ChannelClosed();
  }
  if (!frame.is<keeper::Overrun>()) return frame;
  overrun_ = std::max(overrun_, frame.as<keeper::Overrun>().breach);
  return std::nullopt;
} catch (const ChannelClosed&) {
  is_keeper_silent_ = true;
  throw;
}

Breach LocalInstance::take_overrun() try {
  while (is_readable(overrun_fd())) receive_from_keeper();
  return std::exchange(overrun_, Breach::none);
} catch (const ChannelClosed&) {
  return Breach::none;
}

std::vector<std::string> LocalInstance::boot(const SandboxSpec& spec, const guest::Setup& setup,
                                             keeper::MemoryHolders holders) {
  GuestClient client(*this, spec);
  std::vector<std::string> files_in_use;
  try {
    // A template that hangs holds the channel open, when the keeper has long given up.
    if (origin_) memory_in_use();
    files_in_use = client.boot(setup, started_at_);
    ask_keeper<keeper::Armed>(keeper::Arm{info_ ? first_pid(info_) : 0, std::move(holders)});
  } catch (const ChannelClosed&) {
    client.refuse_for_collapse();
  }
  info_.close();
  guest_->set_cancel_fd(-1);
  return files_in_use;
}

void LocalInstance::set_budget(const Budget& budget) {
  if (keeper_pid_ >= 0) keeper_->offer(keeper::SetBudget{budget});
}

std::optional<Usage> LocalInstance::usage() try {
  return ask_keeper<keeper::Measured>(keeper::Measure{}).usage;
} catch (const ChannelClosed&) {
  return std::nullopt;
}

std::uint64_t LocalInstance::memory_in_use() {
  return ask_keeper<keeper::MemoryInUse>(keeper::QueryMemory{}).bytes;
}

// Of a waiting sandbox, the keeper speaks only as it ends. The supervisor may outlive the keeper by
// a moment.
bool LocalInstance::has_died() const {
  return is_readable(guest_->fd()) || is_readable(keeper_->fd());
}

void LocalInstance::begin_destroying() {
  shutdown(keeper_->fd(), SHUT_WR);
}

void LocalInstance::reap_keeper() {
  const auto status = wait_for(std::exchange(keeper_pid_, -1));
  if (status == 0 || cgroups_.mechanism == LimitMechanism::watchdog) return;
  // The keeper could not clear up, and no other keeper may come for a long time.
  for (const std::string& home : {cgroups_.memory, cgroups_.pids, cgroups_.cpu}) {
    remove_cgroup(home + "/" + cgroup_name_);
  }
}

const Instance::Ending& LocalInstance::destroy() {
  if (keeper_pid_ < 0) return ending_;
  begin_destroying();
  std::string silence;
  try {
    while (true) receive_from_keeper();
  } catch (const ChannelClosed&) {
    if (!ending_.usage) silence = "the sandbox's keeper was killed";
  }
  reap_keeper();
  ending_.diagnostics = read_some(diagnostics_.get(), 2048);
  if (ending_.diagnostics.empty()) ending_.diagnostics = silence;
  return ending_;
}

}  // namespace importgate
