// A sandbox on this machine, which a keeper process starts, meters and clears away.
//
//   gate ── keeper ── bubblewrap ── [runsc ──] supervisor ── interpreter ── the script's children
//     └────────────────── channel ─────────────────┘
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gate/backends/local/keeper/protocol.h"
#include "gate/sandbox/backend.h"

namespace importgate {

class LocalInstance final : public Instance {
 public:
  // A command's descriptors are the channel, the diagnostics (twice), a pipe on which to name its
  // first process as bubblewrap does, and then `fds`.
  static constexpr int kInfoFd = 3;
  static constexpr int kFirstExtraFd = 4;

  // Has the keeper start the sandbox, and does not wait. For a forked sandbox, `fds` is the
  // template's socket, and `origin` keeps the template alive.
  LocalInstance(keeper::Plan plan, std::vector<int> fds, int cancel_fd,
                std::shared_ptr<const Template> origin = nullptr);
  ~LocalInstance() override;

  // Completes the start, and gives what GuestClient::boot does. Throws as Backend::start does.
  std::vector<std::string> boot(const SandboxSpec& spec, const guest::Setup& setup,
                                keeper::MemoryHolders holders);

  Channel& channel() override { return *guest_; }
  void set_budget(const Budget& budget) override;
  std::optional<Usage> usage() override;
  std::uint64_t memory_in_use() override;
  int overrun_fd() const override { return is_keeper_silent_ ? -1 : keeper_->fd(); }
  Breach take_overrun() override;
  bool has_died() const override;
  void begin_destroying() override;
  const Ending& destroy() override;

 private:
  // Throws ChannelClosed if the sandbox has ended.
  template <wire::Record Reply, wire::Record Question>
  Reply ask_keeper(const Question& question);
  // Notes an Overrun or Ended, and gives any other frame. Throws ChannelClosed after the last.
  std::optional<wire::Frame> receive_from_keeper();
  void reap_keeper();

  // First, so that it goes last.
  std::shared_ptr<const Template> origin_;
  const std::chrono::system_clock::time_point started_at_ = std::chrono::system_clock::now();
  keeper::CgroupHome cgroups_;
  std::string cgroup_name_;
  std::optional<Channel> guest_;
  std::optional<Channel> keeper_;
  Fd diagnostics_;
  // Open from a command's start until its boot.
  Fd info_;
  pid_t keeper_pid_ = -1;
  bool is_keeper_silent_ = false;
  Breach overrun_ = Breach::none;
  Ending ending_;
};

}  // namespace importgate
