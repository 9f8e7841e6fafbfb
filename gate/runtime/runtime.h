// A runtime is all that a script sees of the host: an interpreter, its packages, and the system's
// programs and libraries.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/report/report.h"
#include "gate/runtime/installed_packages.h"
#include "gate/runtime/python_bytecode.h"

namespace importgate {

// A sandbox's read-only files. Every `path` is as the sandbox sees it.
struct RootFilesystem {
  struct Mount {
    std::string host_path;
    std::string path;
  };
  struct Link {
    std::string path;
    std::string target;
  };
  struct Generated {
    std::string path;
    std::string bytes;
  };
  // Part of this program, and too big to copy for each sandbox.
  struct Carried {
    std::string path;
    std::string_view bytes;
  };

  // Mirrors a file, folder or link of the host at its own path. Does nothing if it is absent.
  void mirror(const std::string& path);
  // Does nothing if `host_path` is absent, or already in sight at `path`.
  void mount(const std::string& host_path, const std::string& path);
  // Nothing if no mount holds the path.
  std::optional<std::string> host_path_of(const std::string& path) const;

  std::vector<Mount> mounts;
  std::vector<Link> links;
  std::vector<Generated> files;
  std::vector<Carried> carried;
};

// A snapshot: when the host changes, another runtime takes its place.
struct Runtime {
  Language language{};
  // Higher in a runtime that was found later.
  std::uint64_t generation = 0;
  std::string name;
  std::string version;
  // As the host sees it.
  std::string host_program;
  RootFilesystem filesystem;
  // The script's path is added at the end.
  std::vector<std::string> argv;
  std::vector<std::string> environment;
  std::shared_ptr<InstalledPackages> packages = std::make_shared<InstalledPackages>();
  // On the host; empty unless it is a Node that has packages.
  std::string node_modules;
  // On the host, the fonts that a script can see and their settings.
  std::vector<std::string> font_folders;
  // Nothing unless it is a Python, and the gate has a cache.
  std::optional<BytecodeFolder> bytecode;
  // On the host, the files and folders whose change puts this runtime out of date.
  std::vector<std::string> sources;
};

// Holds what an interpreter loads before the script.
inline constexpr const char* kStartUpFolder = "/importgate/start-up";

// What every language starts from. `program_folder` comes first on the sandbox's PATH.
Runtime system_runtime(const std::string& program_folder);

// Whether the sandbox has something else at this path, so that a runtime cannot be mounted there.
bool is_reserved_in_sandbox(const std::string& path);

}  // namespace importgate
