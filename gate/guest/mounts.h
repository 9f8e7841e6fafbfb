// The mounts that each sandbox has for itself, over its runtime's read-only files. Every backend
// builds them from this one description, and the supervisor checks them against it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace importgate::guest {

inline constexpr const char* kWorkspace = "/workspace";
// Holds the operator's mounts.
inline constexpr const char* kDataFolder = "/data";
// An overlay needs two layers.
inline constexpr const char* kEmptyFolder = "/importgate/empty";
// The folders that a script can write to. Each is a tmpfs of its own.
inline constexpr std::array kScratchPaths{kWorkspace, "/tmp", "/dev/shm"};
// One more, for what pip installs in a session that has a shell and a grant.
inline constexpr const char* kPackageFolder = "/importgate/packages";

struct PrivateMount {
  enum class Kind : std::uint8_t {
    proc,
    // The harmless devices, and pseudo-terminals that no other sandbox has.
    devices,
    // A file of the host kernel's /proc that must read as empty.
    masked,
    scratch,
    // Covers a folder of the host with a read-only overlay of that folder. An overlay has inodes of
    // its own, so a socket or FIFO that is seen through it is connected to nothing on the host.
    overlay,
  };

  Kind kind = Kind::scratch;
  std::string path;
  // Of a scratch folder.
  std::uint64_t size_bytes = 0;
  static auto fields(auto& m) { return std::tie(m.kind, m.path, m.size_bytes); }
};

// In the order of mounting.
inline std::vector<PrivateMount> private_mounts(std::uint64_t disk_bytes, bool has_package_folder) {
  using Kind = PrivateMount::Kind;
  std::vector<PrivateMount> mounts{{Kind::proc, "/proc"}, {Kind::devices, "/dev"}};
  for (const char* path : kScratchPaths) mounts.push_back({Kind::scratch, path, disk_bytes});
  if (has_package_folder) mounts.push_back({Kind::scratch, kPackageFolder, disk_bytes});
  return mounts;
}

}  // namespace importgate::guest
