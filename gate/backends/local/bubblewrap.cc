#include "gate/backends/local/bubblewrap.h"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "gate/backends/local/local_instance.h"
#include "gate/backends/local/remedy.h"
#include "gate/refusal.h"
#include "gate/runtime/host_program.h"

namespace importgate {

namespace {

namespace fs = std::filesystem;

bool others_can_reach(const fs::path& path) {
  for (fs::path folder = path; folder.has_relative_path();) {
    folder = folder.parent_path();
    if ((fs::status(folder).permissions() & fs::perms::others_exec) == fs::perms::none) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::optional<std::string> find_bubblewrap() {
  if (apparmor_restricts_user_namespaces()) {
    // As in scripts/apparmor.sh.
    for (const char* name : {"/usr/local/libexec/importgate-apparmor/bwrap", "bwrap"}) {
      if (auto program = find_program(name)) return program;
    }
  }
  std::optional<std::string> own = find_own_program("bwrap");
  return own ? own : find_program("bwrap");
}

Bubblewrap::Bubblewrap() {
  const auto program = find_bubblewrap();
  if (!program) {
    throw Refusal(Refusal::Reason::isolation,
                  "bubblewrap not found: install it (sudo apt-get install bubblewrap runsc)");
  }
  argv_.push_back(reachable(fs::canonical(*program)));
  add({"--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts",
       "--unshare-cgroup", "--cap-drop", "ALL", "--new-session", "--die-with-parent", "--clearenv",
       "--hostname", "sandbox", "--info-fd", std::to_string(LocalInstance::kInfoFd)});
}

// Root starts bubblewrap as another user, who cannot enter a home folder that holds an interpreter.
std::string Bubblewrap::reachable(const std::string& host_path) {
  if (geteuid() != 0 || others_can_reach(host_path)) return host_path;
  staged_paths_.push_back(host_path);
  return fmt::format("{}/{}", keeper::kStage, staged_paths_.size() - 1);
}

void Bubblewrap::add(std::initializer_list<std::string_view> arguments) {
  argv_.insert(argv_.end(), arguments.begin(), arguments.end());
}

void Bubblewrap::mount_read_only(const std::string& host_path, const std::string& path) {
  add_folders_above(path);
  add({"--ro-bind", reachable(host_path), path});
}

// Left to itself, bubblewrap may make the folders for their owner alone, and under gVisor the
// script is not their owner.
void Bubblewrap::add_folders_above(const std::string& path) {
  for (auto slash = path.find('/', 1); slash != std::string::npos;
       slash = path.find('/', slash + 1)) {
    const std::string folder = path.substr(0, slash);
    if (folders_.insert(folder).second) add({"--perms", "0755", "--dir", folder});
  }
}

void Bubblewrap::add_file(const std::string& path, std::string_view bytes) {
  const int fd = pass(files_.emplace_back(make_memory_file("sandbox-file", bytes)).get());
  add_folders_above(path);
  add({"--perms", "0555", "--file", std::to_string(fd), path});
}

void Bubblewrap::add_root(const RootFilesystem& filesystem, const std::string& root) {
  for (const auto& mount : filesystem.mounts) mount_read_only(mount.host_path, root + mount.path);
  for (const auto& link : filesystem.links) {
    add_folders_above(root + link.path);
    add({"--symlink", link.target, root + link.path});
  }
  for (const auto& file : filesystem.files) add_file(root + file.path, file.bytes);
  for (const auto& file : filesystem.carried) add_file(root + file.path, file.bytes);
}

void Bubblewrap::add_folder(const std::string& path) {
  add_folders_above(path + "/");
}

void Bubblewrap::add_pieces(const std::vector<MountPiece>& pieces, const std::string& root) {
  for (const auto& [kind, host_path, path] : pieces) {
    if (kind == MountPiece::Kind::parent) {
      add_folder(root + path);
    } else if (kind == MountPiece::Kind::link) {
      add({"--symlink", host_path, root + path});
    } else {
      mount_read_only(host_path, root + path);
    }
  }
}

keeper::Plan Bubblewrap::complete(keeper::Plan plan) const {
  plan.argv = argv_;
  plan.staged_paths = staged_paths_;
  return plan;
}

int Bubblewrap::pass(int fd) {
  fds_.push_back(fd);
  return LocalInstance::kFirstExtraFd + static_cast<int>(fds_.size()) - 1;
}

}  // namespace importgate
