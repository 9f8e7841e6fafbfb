// The kernel tier: the script runs on gVisor's kernel.
//
// runsc itself runs unprivileged inside bubblewrap. So its file server can see nothing but the
// runtime, its state lies in a tmpfs that goes with it, and none of its processes can be orphaned.
#pragma once

#include "gate/backends/local/local_backend.h"

namespace importgate {

class GvisorBackend final : public LocalBackend {
 public:
  using LocalBackend::LocalBackend;

  Isolation isolation() const override { return Isolation::kernel; }
  std::string_view name() const override { return "gvisor"; }

  std::unique_ptr<Instance> start(const SandboxSpec& spec, int cancel_fd) const override;
  bool can_make_template(const SandboxSpec& spec) const override;
  std::shared_ptr<Template> make_template(const SandboxSpec& spec, int cancel_fd) const override;

  std::string host_stamp() const override;
  std::vector<Fact> describe() const override;
};

}  // namespace importgate
