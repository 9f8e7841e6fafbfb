// Builds a bubblewrap command. Both backends start with one: it gives the container tier its
// namespaces, and keeps gVisor's own processes away from the host.
#pragma once

#include <initializer_list>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "gate/base/posix.h"
#include "gate/runtime/runtime.h"

namespace importgate {

class Bubblewrap {
 public:
  // After the standard three comes the pipe on which it tells its first process's id, then files().
  static constexpr int kInfoFd = 3;

  // Every namespace new, no capability, no environment. Throws a Refusal if it is not installed.
  Bubblewrap();

  void add(std::initializer_list<std::string_view> arguments);
  void mount_read_only(const std::string& host_path, const std::string& path);
  void add_file(const std::string& path, std::string_view bytes);
  // Lays out a sandbox's read-only files below `root`.
  void add_root(const RootFilesystem& filesystem, const std::string& root);

  const std::vector<std::string>& argv() const { return argv_; }
  const std::vector<Fd>& files() const { return files_; }
  const std::vector<std::string>& staged_paths() const { return staged_paths_; }

 private:
  std::string reachable(const std::string& host_path);
  void add_folders_above(const std::string& path);

  std::vector<std::string> argv_;
  std::vector<Fd> files_;
  std::set<std::string> folders_;
  std::vector<std::string> staged_paths_;
};

}  // namespace importgate
