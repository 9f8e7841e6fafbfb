// Builds a bubblewrap command. Both backends start with bubblewrap: it gives the container tier its
// namespaces, and keeps gVisor's own processes away from the host.
#pragma once

#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "gate/backends/local/keeper/protocol.h"
#include "gate/base/posix.h"
#include "gate/mounts/pieces.h"
#include "gate/runtime/runtime.h"

namespace importgate {

// importgate's own, or else the system's. AppArmor knows programs by their paths, so under its rule
// the copy that has our profile comes first, and then the system's.
std::optional<std::string> find_bubblewrap();

class Bubblewrap {
 public:
  // Every namespace new, no capability, no environment. Throws a Refusal if it is not installed.
  Bubblewrap();

  void add(std::initializer_list<std::string_view> arguments);
  void mount_read_only(const std::string& host_path, const std::string& path);
  void add_folder(const std::string& path);
  void add_file(const std::string& path, std::string_view bytes);
  // Lays out a sandbox's read-only files below `root`.
  void add_root(const RootFilesystem& filesystem, const std::string& root);

  // Lays out the pieces of the operator's mounts below `root`.
  void add_pieces(const std::vector<MountPiece>& pieces, const std::string& root);

  // Has the command inherit a descriptor that outlives this object. Gives its number there.
  int pass(int fd);

  // The plan, with this as its command.
  keeper::Plan complete(keeper::Plan plan) const;
  // For LocalInstance. They are open as long as this object lives.
  const std::vector<int>& fds() const { return fds_; }

 private:
  std::string reachable(const std::string& host_path);
  void add_folders_above(const std::string& path);

  std::vector<std::string> argv_;
  std::vector<Fd> files_;
  std::vector<int> fds_;
  std::set<std::string> folders_;
  std::vector<std::string> staged_paths_;
};

}  // namespace importgate
