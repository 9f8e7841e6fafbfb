// Preloaded where gVisor is too old to know AT_NO_AUTOMOUNT, which `ls -l` and `stat` pass. A
// sandbox has nothing to automount, so the flag can go.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

extern "C" {

int statx(int folder, const char* path, int flags, unsigned mask, struct statx* info) noexcept {
  return static_cast<int>(syscall(SYS_statx, folder, path, flags & ~AT_NO_AUTOMOUNT, mask, info));
}

int fstatat(int folder, const char* path, struct stat* info, int flags) noexcept {
  return static_cast<int>(syscall(SYS_newfstatat, folder, path, info, flags & ~AT_NO_AUTOMOUNT));
}

int fstatat64(int folder, const char* path, struct stat64* info, int flags) noexcept {
  return fstatat(folder, path, reinterpret_cast<struct stat*>(info), flags);
}
}
