#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <memory>
#include <stdexcept>
#include <thread>

#include "lint/platform.h"

#ifdef __APPLE__
#include <CommonCrypto/CommonDigest.h>
#include <mach-o/dyld.h>
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#else
// For SHA256_Init and its kin.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>
#endif
#ifdef __linux__
#include <sys/xattr.h>
#endif

extern char** environ;  // NOLINT(readability-redundant-declaration): only glibc declares it.

namespace importgate::lint::platform {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kReadFlags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
constexpr int kCreateFlags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
constexpr int kFolderFlags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;

std::error_code last_error() {
  return {errno, std::generic_category()};
}

int checked(int result) {
  if (result < 0) throw std::system_error(last_error());
  return result;
}

int fd_of(const File& file) {
  return static_cast<int>(file.handle());
}

int fd_of(Stream stream) {
  return stream == Stream::output ? STDOUT_FILENO : STDERR_FILENO;
}

// The end to read, and the end to write.
std::pair<File, File> make_pipe() {
  std::array<int, 2> ends{};
  checked(pipe(ends.data()));
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return {File(ends[0]), File(ends[1])};
}

FileKind kind_of(const struct stat& status) {
  if (S_ISREG(status.st_mode)) return FileKind::regular;
  if (S_ISDIR(status.st_mode)) return FileKind::folder;
  if (!S_ISFIFO(status.st_mode)) return FileKind::other;
  // All anonymous pipes are on one device, which holds no named pipe.
  struct stat anonymous{};
  checked(fstat(fd_of(make_pipe().first), &anonymous));
  return status.st_dev == anonymous.st_dev ? FileKind::anonymous_pipe : FileKind::named_pipe;
}

FileStatus convert(const struct stat& status) {
  const auto stamp = std::to_array<std::int64_t>(
      {static_cast<std::int64_t>(status.st_dev), static_cast<std::int64_t>(status.st_ino),
       status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
       status.st_ctim.tv_nsec});
  static const uid_t user = geteuid();
  return {.kind = kind_of(status),
          .size = static_cast<std::uint64_t>(status.st_size),
          .modified = status.st_mtime,
          .changed = status.st_ctime,
          .stamp = {reinterpret_cast<const char*>(stamp.data()), sizeof stamp},
          .is_owned_by_user = status.st_uid == user};
}

void await(int fd, short event, std::optional<Clock::time_point> deadline = {}) {
  using std::chrono::milliseconds;
  const auto wait =
      deadline ? std::chrono::ceil<milliseconds>(*deadline - Clock::now()) : milliseconds(-1);
  if (deadline && wait <= milliseconds(0))
    throw std::system_error(std::make_error_code(std::errc::timed_out));
  pollfd ready{fd, event, 0};
  poll(&ready, 1, static_cast<int>(wait.count()));
}

std::string read_at_most(int fd, std::size_t most, std::optional<Clock::time_point> deadline = {}) {
  std::string bytes;
  std::array<char, 65536> buffer;
  while (bytes.size() < most) {
    const ssize_t count = ::read(fd, buffer.data(), std::min(buffer.size(), most - bytes.size()));
    if (count == 0) break;
    if (count > 0) {
      bytes.append(buffer.data(), static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      await(fd, POLLIN, deadline);
    } else if (errno != EINTR) {
      throw std::system_error(last_error());
    }
  }
  return bytes;
}

void write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      await(fd, POLLOUT);
    } else if (errno != EINTR) {
      throw std::system_error(last_error());
    }
  }
}

// Takes over `opened`, which is null if opening failed.
std::vector<FolderEntry> read_entries(DIR* opened, std::error_code& error) {
  std::vector<FolderEntry> entries;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opened, closedir);
  while (listing) {
    errno = 0;
    const dirent* entry = readdir(opened);
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    struct stat status{};
    if (entry->d_type == DT_UNKNOWN &&
        fstatat(dirfd(opened), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
      break;
    }
    entries.push_back({std::string(name), entry->d_type == DT_DIR || S_ISDIR(status.st_mode),
                       entry->d_type == DT_LNK || S_ISLNK(status.st_mode)});
  }
  error = last_error();
  return entries;
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

pid_t spawn(std::vector<std::string>& arguments, std::vector<std::string>& variables, File output) {
  const std::vector<char*> argv = c_strings(arguments);
  const std::vector<char*> envp = c_strings(variables);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fd_of(output), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  // If the parent left SIGCHLD ignored, the exit status would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  pid_t child = 0;
  const int error = posix_spawn(&child, argv.front(), &actions, nullptr, argv.data(), envp.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category());
  return child;
}

bool ends_well(pid_t child) {
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

}  // namespace

std::optional<FileStatus> status_of(const std::string& path, std::error_code& error) {
  struct stat status{};
  if (stat(path.c_str(), &status) == 0) return convert(status);
  error = last_error();
  return std::nullopt;
}

bool is_present(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0;
}

void require_writable_folder(const std::string& path) {
  checked(access(path.c_str(), W_OK));
}

std::vector<FolderEntry> list_folder(const std::string& path, std::error_code& error) {
  return read_entries(opendir(path.c_str()), error);
}

File File::open(const std::string& path) {
  return File(checked(::open(path.c_str(), kReadFlags)));
}

File File::create(const std::string& path) {
  return File(checked(::open(path.c_str(), kCreateFlags, 0666)));
}

File::~File() {
  if (handle_ >= 0) close(fd_of(*this));
}

std::string File::read(std::size_t most) const {
  return read_at_most(fd_of(*this), most);
}

void File::write_durably(std::string_view bytes) const {
  write_all(fd_of(*this), bytes);
  checked(fsync(fd_of(*this)));
}

void File::copy_access_from(const File& other) const {
  const int fd = fd_of(*this);
  struct stat status{};
  checked(fstat(fd_of(other), &status));
  checked(fchown(fd, status.st_uid, status.st_gid));
#ifdef __linux__
  constexpr const char* kAccessList = "system.posix_acl_access";
  std::string list(65536, '\0');
  if (const ssize_t size = fgetxattr(fd_of(other), kAccessList, list.data(), list.size());
      size > 0) {
    checked(fsetxattr(fd, kAccessList, list.data(), static_cast<std::size_t>(size), 0));
  } else {
    // The file may have inherited a list from its folder.
    fremovexattr(fd, kAccessList);
  }
#endif
  checked(fchmod(fd, status.st_mode & 07777));
}

void sync_folder(const std::string& path) {
  const int fd = open(path.c_str(), kFolderFlags);
  const File folder(fd);
  // A folder may be closed to reading, and some file systems cannot sync a folder.
  if (fd >= 0 && fsync(fd) != 0 && errno != EINVAL) throw std::system_error(last_error());
}

std::optional<PrivateFolder> PrivateFolder::open(const std::string& path) {
  int fd = ::open(path.c_str(), kFolderFlags | O_NOFOLLOW);
  if (fd < 0) {
    for (std::size_t end = 0; end != std::string::npos;) {
      end = path.find('/', end + 1);
      mkdir(path.substr(0, end).c_str(), 0700);
    }
    fd = ::open(path.c_str(), kFolderFlags | O_NOFOLLOW);
  }
  File folder(fd);
  struct stat status{};
  if (fstat(fd, &status) != 0 || status.st_uid != geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    return std::nullopt;
  }
  return PrivateFolder(std::move(folder));
}

std::optional<PrivateFolder::Content> PrivateFolder::read(const std::string& name,
                                                          std::uint64_t limit) const {
  const File file(openat(fd_of(folder_), name.c_str(), kReadFlags | O_NOFOLLOW));
  struct stat status{};
  if (file.handle() < 0 || fstat(fd_of(file), &status) != 0 || !S_ISREG(status.st_mode) ||
      std::cmp_greater(status.st_size, limit)) {
    return std::nullopt;
  }
  std::string bytes(static_cast<std::size_t>(status.st_size), '\0');
  if (::read(fd_of(file), bytes.data(), bytes.size()) != status.st_size) return std::nullopt;
  return Content{std::move(bytes), status.st_mtime};
}

void PrivateFolder::replace(const std::string& name, const std::string& draft,
                            std::string_view bytes) const {
  const int folder = fd_of(folder_);
  const File file(openat(folder, draft.c_str(), kCreateFlags, 0600));
  if (file.handle() < 0) return;
  try {
    write_all(fd_of(file), bytes);
    checked(renameat(folder, draft.c_str(), folder, name.c_str()));
  } catch (const std::system_error&) {
    remove(draft);
  }
}

void PrivateFolder::touch(const std::string& name) const {
  utimensat(fd_of(folder_), name.c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
}

void PrivateFolder::remove(const std::string& name) const {
  unlinkat(fd_of(folder_), name.c_str(), 0);
}

std::vector<std::pair<std::string, FileStatus>> PrivateFolder::list() const {
  std::vector<std::pair<std::string, FileStatus>> files;
  std::error_code ignored;
  for (FolderEntry& entry :
       read_entries(fdopendir(openat(fd_of(folder_), ".", kFolderFlags)), ignored)) {
    struct stat status{};
    if (fstatat(fd_of(folder_), entry.name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0)
      files.emplace_back(std::move(entry.name), convert(status));
  }
  return files;
}

void prepare_standard_streams() {
  // Otherwise the next file opened would take the number.
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) < 0) ::open("/dev/null", fd == STDOUT_FILENO ? O_RDONLY : O_WRONLY);
  }
  // Unlike SIG_IGN, a handler is not handed down to the programs that this program starts.
  std::signal(SIGPIPE, [](int) {});
}

std::string read_standard_input(std::size_t most) {
  return read_at_most(STDIN_FILENO, most);
}

void write(Stream stream, std::string_view bytes) {
  write_all(fd_of(stream), bytes);
}

bool is_terminal(Stream stream) {
  return isatty(fd_of(stream)) == 1;
}

std::array<unsigned char, 32> sha256(std::string_view bytes) {
  std::array<unsigned char, 32> digest{};
#ifdef __APPLE__
  CC_SHA256(bytes.data(), static_cast<CC_LONG>(bytes.size()), digest.data());
#else
  // EVP_Digest would first load OpenSSL's configuration and providers, which takes over 1 ms.
  SHA256_CTX context;
  if (SHA256_Init(&context) != 1 || SHA256_Update(&context, bytes.data(), bytes.size()) != 1 ||
      SHA256_Final(digest.data(), &context) != 1) {
    throw std::runtime_error("OpenSSL cannot compute SHA-256");
  }
#endif
  return digest;
}

std::array<unsigned char, 12> random_bits() {
  std::array<unsigned char, 12> bits{};
  checked(getentropy(bits.data(), bits.size()));
  return bits;
}

void prefer_huge_pages() {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  // The pages keep the advice once they are freed, and malloc hands them out again.
  void* const block = std::aligned_alloc(kHugePage, 4 * kHugePage);
  if (block != nullptr) madvise(block, 4 * kHugePage, MADV_HUGEPAGE);
  std::free(block);
#endif
}

std::size_t usable_cores() {
#ifdef CPU_COUNT
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0)
    return static_cast<std::size_t>(CPU_COUNT(&cores));
#endif
  return std::thread::hardware_concurrency();
}

std::string own_program() {
#ifdef __APPLE__
  std::array<char, 4096> path{};
  std::uint32_t size = path.size();
  return _NSGetExecutablePath(path.data(), &size) == 0 ? path.data() : "";
#else
  return "/proc/self/exe";
#endif
}

char path_list_separator() {
  return ':';
}

std::optional<std::string> program_in(const std::string& folder, std::string_view name) {
  std::string path = (folder + '/').append(name);
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      access(path.c_str(), X_OK) != 0) {
    return std::nullopt;
  }
  return path;
}

std::vector<std::string> environment() {
  std::vector<std::string> variables;
  for (char** item = environ; *item != nullptr; ++item) variables.emplace_back(*item);
  return variables;
}

std::string output_of(std::vector<std::string> arguments, std::vector<std::string> environment,
                      std::chrono::seconds time_limit, std::size_t byte_limit) {
  auto [ours, theirs] = make_pipe();
  checked(fcntl(fd_of(ours), F_SETFL, O_NONBLOCK));
  const pid_t child = spawn(arguments, environment, std::move(theirs));
  std::string output;
  try {
    output = read_at_most(fd_of(ours), byte_limit + 1, Clock::now() + time_limit);
    if (output.size() > byte_limit) throw std::runtime_error("its output is too long");
  } catch (const std::exception&) {
    kill(child, SIGKILL);
    ends_well(child);
    throw;
  }
  if (!ends_well(child)) throw std::runtime_error("it ended with an error");
  return output;
}

}  // namespace importgate::lint::platform
