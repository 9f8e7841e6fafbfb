#include "gate/guest/walls.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>

#include "gate/base/posix.h"
#include "gate/base/text.h"
#include "gate/guest/confine.h"
#include "gate/guest/own_namespaces.h"

namespace importgate::guest {
namespace {

void require(bool stands, const std::string& otherwise) {
  if (!stands) throw std::runtime_error(otherwise);
}

// Both calls are harmless. Without a filter, setns finds a bad descriptor and unshare succeeds.
void check_seccomp(const Setup& setup) {
  require(setns(-1, 0) != 0 && errno == ENOSYS, "the seccomp filter has no effect");
  require(setup.is_template() || unshare(0) != 0, "the seccomp filter is a template's");
}

// A forked interpreter had every capability of its namespaces, and no exec has cleared them.
void check_adopted_interpreter() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, kAdoptedPid};
  std::array<__user_cap_data_struct, 2> held{};
  checked(syscall(SYS_capget, &header, held.data()), "inspect the interpreter");
  require((held[0].permitted | held[1].permitted) == 0, "the interpreter has capabilities");
}

void check_network() {
  const auto routes = read_small_file("/proc/net/route");
  require(routes.has_value(), "/proc/net/route cannot be read");
  const auto lines = split_fields(*routes, '\n');
  for (std::size_t i = 1; i < lines.size(); ++i) {
    require(lines[i].empty() || lines[i].starts_with("lo\t"), "the sandbox has a network route");
  }
}

// gVisor does not show a mount's flags, so there the proof is a write that fails.
bool is_read_only(const std::string& path) {
  struct statvfs mount{};
  checked(statvfs(path.c_str(), &mount), "inspect " + path);
  if ((mount.f_flag & ST_RDONLY) != 0) return true;
  struct stat info{};
  checked(stat(path.c_str(), &info), "inspect " + path);
  if (!S_ISDIR(info.st_mode)) return !open_at(AT_FDCWD, path, O_WRONLY);
  const std::string probe = path + "/.importgate-probe";
  if (mkdir(probe.c_str(), 0700) != 0) return errno != EEXIST;
  rmdir(probe.c_str());
  return false;
}

void check_overlay(const std::string& path) {
  struct statfs mount{};
  checked(statfs(path.c_str(), &mount), "inspect " + path);
  require(mount.f_type == OVERLAYFS_SUPER_MAGIC, path + " has no overlay");
}

// Bubblewrap mounts no overlay before its release 0.10, and leaves us no right to its namespaces.
void mount_overlays(const Setup& setup) {
  const auto is_overlay = [](const PrivateMount& mount) {
    return mount.kind == PrivateMount::Kind::overlay;
  };
  if (std::ranges::none_of(setup.mounts, is_overlay)) return;
  checked(unshare(CLONE_NEWUSER | CLONE_NEWNS), "make namespaces for the mounts");
  map_script_ids(kScriptId);
  for (const PrivateMount& mount : setup.mounts) {
    if (is_overlay(mount)) mount_overlay(mount.path);
  }
  give_up_privileges();
}

// Gives root's files to the script's id, in a user namespace that has no root. Our real uid is one
// that the script has no name for, which shields us from its signals.
void map_script_to_root() {
  constexpr uid_t kSupervisorId = 1;
  // The files of the host user's other groups have this group. The host checks them again.
  constexpr gid_t kUnmappedGroup = 65534;
  checked(chown("/dev", kSupervisorId, kSupervisorId), "keep /dev from the script");
  checked(setgroups(1, &kUnmappedGroup), "join the host's groups");
  checked(setresuid(kSupervisorId, 0, kSupervisorId), "take the supervisor's user");
  checked(unshare(CLONE_NEWUSER), "make a user namespace");
  map_script_ids(0);
}

void check_mounts(const Setup& setup) {
  require(is_read_only("/"), "the sandbox's root is writable");
  for (const auto* paths : {&setup.runtime_paths, &setup.data_paths}) {
    for (const std::string& path : *paths) require(is_read_only(path), path + " is writable");
  }
  for (const auto& [kind, path, size_bytes] : setup.mounts) {
    if (kind == PrivateMount::Kind::overlay) check_overlay(path);
    if (kind != PrivateMount::Kind::scratch) continue;
    struct statvfs mount{};
    checked(statvfs(path.c_str(), &mount), "inspect " + path);
    // The size is rounded up to whole pages.
    require(mount.f_blocks > 0 && (mount.f_blocks - 1) * mount.f_frsize < size_bytes,
            path + " has no size limit");
  }
}

// A backend whose kernel does not shield process 1 from signals starts us as root, and we keep that
// as our real uid. What we create must still belong to the script.
void act_as_script_user() {
  checked(setresgid(kScriptId, kScriptId, kScriptId), "take the script's group");
  checked(setresuid(0, kScriptId, 0), "take the script's user");
}

}  // namespace

void check_walls(const Setup& setup) {
  check_seccomp(setup);
  check_network();
  check_mounts(setup);
}

void raise_walls(const Setup& setup) {
  // As process 1 we inherit every orphan, and kill(-1) reaches the script alone.
  require(getpid() == 1, "the sandbox has no PID namespace");
  setup.adopts_interpreter ? check_adopted_interpreter() : mount_overlays(setup);
  if (setup.maps_script_to_root) map_script_to_root();
  if (!setup.seccomp_program.empty()) install_seccomp(setup.seccomp_program);
  check_walls(setup);
  if (getuid() == 0) act_as_script_user();
  // Keeps the script out of our memory and descriptors, even where it has our uid.
  checked(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0), "set dumpable");
}

}  // namespace importgate::guest
