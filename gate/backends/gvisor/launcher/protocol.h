// The launcher is the program that bubblewrap starts for gVisor. It starts runsc, waits for
// gVisor's kernel to end, and says why if the kernel crashed.
//
//   launcher MODE DESCRIPTOR RUNSC_FLAG...
#pragma once

#include <string_view>

namespace importgate::launcher {

// For a runsc that makes its own user namespace.
inline constexpr std::string_view kRunRootless = "run-rootless";
inline constexpr std::string_view kRun = "run";
// DESCRIPTOR is a socket. At the first message there, the launcher saves the sandbox, and answers
// with a descriptor of the image's folder. That is a read-only tmpfs, which lasts as long as any
// such descriptor does.
inline constexpr std::string_view kCheckpoint = "checkpoint";
// DESCRIPTOR is an image's folder.
inline constexpr std::string_view kRestore = "restore";

inline constexpr const char* kRunscPath = "/gvisor/runsc";
inline constexpr const char* kBundle = "/bundle";

}  // namespace importgate::launcher
