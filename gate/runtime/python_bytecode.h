// Where the gate keeps bytecode for one Python and its packages: see
// gate/services/bytecode_cache.h.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace importgate {

// As a sandbox sees it. A file is named by the path that Python would look at, with ':' for '/'.
inline constexpr const char* kBytecodeFolder = "/importgate/bytecode";

// A failure to write only makes runs slower. Safe to share between threads and processes.
class BytecodeFolder {
 public:
  // `home` holds the folders of all runtimes. `module_folders` are those of the host on sys.path.
  BytecodeFolder(const std::string& home, std::string program,
                 std::vector<std::string> module_folders, std::string_view version);

  // What sandboxes see. It is there once `make` has been called, by any process.
  std::string files() const { return path_ + "/files"; }
  // A file that is there exactly as long, and never changes.
  std::string marker() const { return path_ + "/interpreter"; }

  // The installed modules that these dotted names lie in, less those that have bytecode.
  std::vector<std::string> modules_to_compile(const std::vector<std::string>& names) const;
  // Also removes the folders of interpreters that have gone. False if it cannot be made.
  bool make() const;
  void store(std::string_view name, std::string_view bytes) const;
  // They are not given again until a package is installed or removed.
  void note_compiled(const std::vector<std::string>& modules) const;

 private:
  std::string note_path(const std::string& module) const { return path_ + "/compiled-" + module; }

  std::string program_;
  std::vector<std::string> module_folders_;
  std::string suffix_;
  std::string path_;
};

}  // namespace importgate
