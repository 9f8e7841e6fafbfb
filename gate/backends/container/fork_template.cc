#include "gate/backends/container/fork_template.h"

#include "gate/backends/container/forker/protocol.h"
#include "gate/base/message_with_fds.h"
#include "gate/refusal.h"

namespace importgate {

namespace embedded {
std::string_view forker();
}

namespace {

// The namespaces of a template's sandboxes are charged to the template, and so is a sandbox that is
// being forked.
constexpr std::uint64_t kSpareBytes = 1024 * kMebibyte;
constexpr std::uint64_t kSpareTasks = 16;

}  // namespace

ForkTemplate::ForkTemplate(SandboxSpec spec, const keeper::CgroupHome& cgroups, int cancel_fd)
    : spec_(std::move(spec)), walls_(spec_, cgroups) {
  // The image's own mounts mask nothing: the kernel mounts a new /proc only beside a whole /proc.
  GuestImage image = guest_image(spec_, InterpreterRole::forks_sandboxes);
  image.filesystem.carried.push_back({forker::kLibraryPath, embedded::forker()});
  guest::Setup& setup = image.setup;
  setup.has_proxy = false;

  // A session may have to start another interpreter, which must not become a template.
  child_setup_ = guest_image(spec_).setup;
  child_setup_.mounts = walls_.mounts;
  child_setup_.must_start_quietly = false;
  child_setup_.process_rlimit = walls_.process_rlimit;
  child_setup_.adopts_interpreter = true;

  FdPair orders = make_message_sockets();
  orders_ = std::move(orders.ours);
  const forker::Plan child_plan{seccomp_program(walls_.shared_memory, FilterProfile::script),
                                walls_.mounts, walls_.process_rlimit};
  send_with_fds(orders_.get(), wire::Frame::of(child_plan).payload);

  Bubblewrap command = walls_.command(image);
  keeper::Plan plan = command.complete(walls_.plan);
  plan.memory_bytes += kSpareBytes;
  plan.host_tasks += kSpareTasks;
  setup.template_fd = command.pass(orders.theirs.get());
  instance_ = std::make_unique<LocalInstance>(std::move(plan), command.fds(), cancel_fd);
  setup.seccomp_program = seccomp_program(walls_.shared_memory, FilterProfile::fork_template);
  instance_->boot(spec_, setup, walls_.holders);

  memory_bytes_ = instance_->memory_in_use();
  // A forked sandbox is not charged for what it shares. A cold sandbox could not even load these.
  if (memory_bytes_ > spec_.memory_bytes) {
    throw Refusal(Refusal::Reason::request, "the modules do not fit in the memory limit");
  }
}

std::unique_ptr<Instance> ForkTemplate::spawn(int cancel_fd) {
  keeper::Plan plan = walls_.plan;
  plan.origin = keeper::Origin::template_process;
  auto instance = std::make_unique<LocalInstance>(std::move(plan), std::vector{orders_.get()},
                                                  cancel_fd, shared_from_this());
  instance->boot(spec_, child_setup_, walls_.holders);
  return instance;
}

}  // namespace importgate
