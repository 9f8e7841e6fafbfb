#include "gate/durable_file.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace importgate {
namespace {

void copy_access(const Fd& from, const Fd& to, const std::string& path) {
  constexpr const char* kAccessList = "system.posix_acl_access";
  const std::string what = "cannot keep the owner and mode of " + path;
  const struct stat status = status_of(from);
  checked(fchown(to.get(), status.st_uid, status.st_gid), what);
  std::string list(XATTR_SIZE_MAX, '\0');
  if (const ssize_t size = fgetxattr(from.get(), kAccessList, list.data(), list.size()); size > 0) {
    checked(fsetxattr(to.get(), kAccessList, list.data(), size, 0), what);
  } else {
    // The folder may have handed one down.
    fremovexattr(to.get(), kAccessList);
  }
  checked(fchmod(to.get(), status.st_mode & ALLPERMS), what);
}

}  // namespace

Fd open_regular_file(const std::string& path, int flags) {
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    throw std::runtime_error("cannot open " + path + ": it is not a regular file");
  }
  Fd file = open_at(AT_FDCWD, path, flags | O_NONBLOCK | O_NOCTTY, 0600);
  if (!file) throw_errno("cannot open " + path);
  return file;
}

struct stat status_of(const Fd& file) {
  struct stat status{};
  checked(fstat(file.get(), &status), "fstat");
  return status;
}

bool is_at(const Fd& file, const std::string& path) {
  const struct stat opened = status_of(file);
  struct stat named{};
  return stat(path.c_str(), &named) == 0 && named.st_dev == opened.st_dev &&
         named.st_ino == opened.st_ino;
}

void write_durably(const Fd& file, std::string_view bytes, const std::string& path) try {
  write_all(file.get(), bytes);
  checked(fdatasync(file.get()), "fdatasync");
} catch (const std::system_error& error) {
  throw std::system_error(error.code(), "cannot write " + path);
}

void sync_folder_of(const std::string& path) {
  const std::string name = std::filesystem::canonical(path).parent_path();
  const Fd folder = open_at(AT_FDCWD, name, O_RDONLY | O_DIRECTORY);
  // A folder may be closed to reading, and some file systems cannot sync one.
  if (folder && fsync(folder.get()) != 0 && errno != EINVAL) throw_errno("cannot sync " + name);
}

void replace_file(const Fd& old, std::string_view bytes, const std::string& path) {
  const std::filesystem::path target = std::filesystem::canonical(path);
  std::string draft = target.parent_path() / ".importgate-XXXXXX";
  const Fd file(checked(mkostemp(draft.data(), O_CLOEXEC), "cannot make a file beside " + path));
  try {
    copy_access(old, file, path);
    write_durably(file, bytes, path);
    checked(rename(draft.c_str(), target.c_str()), "cannot replace " + path);
  } catch (const std::exception&) {
    unlink(draft.c_str());
    throw;
  }
  sync_folder_of(target);
}

}  // namespace importgate
