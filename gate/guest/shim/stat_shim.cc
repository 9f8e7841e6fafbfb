// Preloaded where gVisor is too old to know AT_NO_AUTOMOUNT, which `ls -l` and `stat` pass. A
// sandbox has nothing to automount, so the flag can go.
#include <linux/fcntl.h>
#include <sys/syscall.h>

extern "C" {

// Not from a header, whose own declarations of the functions below differ between C libraries.
long syscall(long number, ...);

int statx(int folder, const char* path, int flags, unsigned mask, void* info) {
  return static_cast<int>(syscall(SYS_statx, folder, path, flags & ~AT_NO_AUTOMOUNT, mask, info));
}

int fstatat(int folder, const char* path, void* info, int flags) {
  return static_cast<int>(syscall(SYS_newfstatat, folder, path, info, flags & ~AT_NO_AUTOMOUNT));
}

int fstatat64(int folder, const char* path, void* info, int flags)
    __attribute__((alias("fstatat")));
}
