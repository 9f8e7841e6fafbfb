#include "gate/backends/container/container.h"

#include <sys/utsname.h>

#include "gate/backends/container/fork_template.h"
#include "gate/backends/container/walls.h"
#include "gate/backends/local/local_instance.h"
#include "gate/base/text.h"

namespace importgate {
namespace {

// Before Linux 5.14, all of a template's sandboxes would count towards each one's process limit.
bool counts_processes_by_namespace() {
  utsname system{};
  uname(&system);
  const auto parts = split_fields(system.release, '.');
  const auto number = [&](std::size_t i) {
    return i < parts.size() ? leading_number(parts[i]).value_or(0) : 0;
  };
  return std::pair(number(0), number(1)) >= std::pair<std::uint64_t, std::uint64_t>(5, 14);
}

}  // namespace

std::unique_ptr<Instance> ContainerBackend::start(const SandboxSpec& spec, int cancel_fd) const {
  const ContainerWalls walls(spec, cgroups());
  GuestImage image = guest_image(spec);
  guest::Setup& setup = image.setup;
  setup.mounts = walls.mounts;
  const Bubblewrap command = walls.command(image);
  auto instance =
      std::make_unique<LocalInstance>(command.complete(walls.plan), command.fds(), cancel_fd);
  // The filter is compiled while the sandbox starts.
  setup.seccomp_program = seccomp_program(walls.shared_memory, FilterProfile::script);
  setup.process_rlimit = walls.process_rlimit;
  instance->boot(spec, setup, walls.holders);
  return instance;
}

bool ContainerBackend::can_make_template(const SandboxSpec& spec) const {
  static const bool kKernelAllows = counts_processes_by_namespace();
  return kKernelAllows && driver_of(spec.runtime->language).can_be_copied;
}

std::shared_ptr<Template> ContainerBackend::make_template(const SandboxSpec& spec,
                                                          int cancel_fd) const {
  return std::make_shared<ForkTemplate>(spec, cgroups(), cancel_fd);
}

}  // namespace importgate
