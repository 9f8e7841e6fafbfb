#include "gate/backends/gvisor/checkpoint.h"

#include <poll.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <array>

#include "gate/backends/gvisor/launcher/protocol.h"
#include "gate/base/file_stamp.h"
#include "gate/base/message_with_fds.h"
#include "gate/refusal.h"
#include "gate/sandbox/guest_client.h"

namespace importgate {
namespace {

[[noreturn]] void refuse_as_stale() {
  throw Refusal(Refusal::Reason::isolation, "gVisor, or a file that its image uses, has changed");
}

Fd save(Instance& instance, const Fd& orders, int cancel_fd) {
  // At the deadline the keeper ends the launcher, and so closes the socket.
  instance.set_budget({.wall_ms = static_cast<std::uint64_t>(kStepTime.count())});
  send_with_fds(orders.get(), "!");
  std::array<pollfd, 2> fds{{{orders.get(), POLLIN, 0}, {cancel_fd, POLLIN, 0}}};
  checked(TEMP_FAILURE_RETRY(poll(fds.data(), fds.size(), -1)), "poll");
  if (fds[1].revents != 0) throw Interrupted();
  if (auto answer = receive_with_fds(orders.get(), 1)) return std::move(answer->fds.at(0));
  throw Refusal(Refusal::Reason::isolation,
                "gVisor did not save the sandbox: " + one_line(instance.destroy().diagnostics));
}

}  // namespace

Checkpoint::Checkpoint(GvisorLaunch launch, int cancel_fd) : launch_(std::move(launch)) {
  const auto began_at = std::chrono::system_clock::now();
  const std::string runsc_stamp = launch_.runsc.stamp();
  FdPair orders = make_message_sockets();
  auto [instance, files] = launch_.start(launcher::kCheckpoint, orders.theirs.get(), cancel_fd);
  orders.theirs.close();
  if (instance->memory_in_use() > launch_.spec.memory_bytes) {
    throw Refusal(Refusal::Reason::request, "the modules do not fit in the memory limit");
  }
  files_in_use_ = std::move(files);
  stamp_ = runsc_stamp + stamp_of(files_in_use_);
  if (any_changed_since(files_in_use_, began_at)) refuse_as_stale();

  image_ = save(*instance, orders.ours, cancel_fd);
  struct statvfs size{};
  checked(fstatvfs(image_.get(), &size), "measure gVisor's image");
  image_bytes_ = (size.f_blocks - size.f_bfree) * size.f_frsize;
}

std::string Checkpoint::stamp() const try {
  return Runsc::find().stamp() + stamp_of(files_in_use_);
} catch (const Refusal&) {
  return "";
}

std::unique_ptr<Instance> Checkpoint::spawn(int cancel_fd) {
  auto instance = launch_.start(launcher::kRestore, image_.get(), cancel_fd).instance;
  // Afterwards, when the sandbox holds the files.
  if (!is_alive()) refuse_as_stale();
  return instance;
}

}  // namespace importgate
