#include "gate/backends/container/walls.h"

#include <unistd.h>

#include <array>

namespace importgate {
namespace {

using Kind = guest::PrivateMount::Kind;

// Bubblewrap and the supervisor.
constexpr std::uint64_t kOwnTasks = 2;

// What /proc would tell of the host's secrets and of its kernel's addresses.
constexpr std::array kMaskedInProc{"/proc/cmdline", "/proc/keys", "/proc/kallsyms"};

void add_mount(const guest::PrivateMount& mount, Bubblewrap& command) {
  switch (mount.kind) {
    case Kind::proc:
      return command.add({"--proc", mount.path});
    case Kind::devices:
      return command.add({"--dev", mount.path});
    case Kind::masked:
      return command.add({"--ro-bind", "/dev/null", mount.path});
    case Kind::overlay:
      // The supervisor mounts it.
      return;
    case Kind::scratch:
      return command.add({"--size", std::to_string(mount.size_bytes), "--tmpfs", mount.path});
  }
}

}  // namespace

ContainerWalls::ContainerWalls(const SandboxSpec& spec, const keeper::CgroupHome& cgroups)
    : mounts(guest::private_mounts(spec.disk_bytes, spec.interpreter.installs_packages)),
      // Shared memory outside the scratch folders can be held where the watchdog never finds it.
      shared_memory(cgroups.mechanism == LimitMechanism::watchdog ? SharedMemory::files_only
                                                                  : SharedMemory::any),
      // The supervisor has the script's uid, and counts.
      process_rlimit(spec.processes + 1),
      plan{.cgroups = cgroups,
           .memory_bytes = spec.memory_bytes,
           .headroom_bytes = memory_headroom(spec),
           .host_tasks = spec.processes + kOwnTasks} {
  for (const guest::PrivateMount& mount : mounts) {
    if (mount.kind == Kind::scratch) holders.tmpfs_paths.push_back(mount.path);
  }
  for (const MountSource& source : spec.mounts) {
    for (MountPiece& piece : pieces_of(source)) {
      if (piece.kind == MountPiece::Kind::folder) mounts.push_back({Kind::overlay, piece.path});
      pieces.push_back(std::move(piece));
    }
  }
  for (const char* path : kMaskedInProc) {
    if (access(path, F_OK) == 0) mounts.push_back({Kind::masked, path});
  }
}

Bubblewrap ContainerWalls::command(const GuestImage& image) const {
  Bubblewrap bubblewrap;
  const std::string id = std::to_string(guest::kScriptId);
  bubblewrap.add({"--uid", id, "--gid", id, "--as-pid-1"});
  bubblewrap.add_root(image.filesystem, "");
  bubblewrap.add_pieces(pieces, "");
  if (!pieces.empty()) bubblewrap.add_folder(guest::kEmptyFolder);
  for (const guest::PrivateMount& mount : image.setup.mounts) add_mount(mount, bubblewrap);
  // /dev/full reads as /dev/zero does, but cannot be mapped.
  if (shared_memory == SharedMemory::files_only) {
    bubblewrap.add({"--dev-bind", "/dev/full", "/dev/zero"});
  }
  bubblewrap.add({"--remount-ro", "/dev", "--remount-ro", "/", "--", guest::kSupervisorPath});
  return bubblewrap;
}

}  // namespace importgate
