// The container tier: the script runs on the host's kernel, in bubblewrap's namespaces.
#pragma once

#include "gate/backends/local/local_backend.h"

namespace importgate {

class ContainerBackend final : public LocalBackend {
 public:
  using LocalBackend::LocalBackend;

  Isolation isolation() const override { return Isolation::container; }
  std::string_view name() const override { return "bubblewrap"; }

  std::unique_ptr<Instance> start(const SandboxSpec& spec, int cancel_fd) const override;
  bool can_make_template(const SandboxSpec& spec) const override;
  std::shared_ptr<Template> make_template(const SandboxSpec& spec, int cancel_fd) const override;
};

}  // namespace importgate
