// Owners and helpers for file descriptors. The gate, the keeper and the supervisor share them, so
// they need nothing but the C and C++ libraries.
#pragma once

#include <sys/types.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace importgate {

using Clock = std::chrono::steady_clock;

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() { close(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void close();

 private:
  int fd_ = -1;
};

// Throws std::system_error for errno, as "`what`: the cause".
[[noreturn]] void throw_errno(const std::string& what);

// Gives back a call's result, unless it is negative.
template <typename Result>
Result checked(Result result, std::string_view what) {
  if (result < 0) throw_errno(std::string(what));
  return result;
}

// Whether a call that has just given this result should be made again once its descriptor is ready.
inline bool would_block(ssize_t result) {
  return result < 0 && (errno == EAGAIN || errno == EINTR);
}

// Every descriptor made here is closed on exec.
struct FdPair {
  Fd ours;
  Fd theirs;
};
// We read, they write.
FdPair make_pipe();
FdPair make_socket_pair();
// An anonymous file that holds `bytes`, positioned at its start.
Fd make_memory_file(const char* name, std::string_view bytes);
// Empty on failure, with errno set.
Fd open_at(int folder, const std::string& path, int flags, mode_t mode = 0);

// Waits for room, even if `fd` is non-blocking.
void write_all(int fd, std::string_view bytes);
// One read of at most `most` bytes. Empty at the end, on an error, or if it would block.
std::string read_some(int fd, std::size_t most);
std::string read_to_end(int fd);

// For the small files of /proc and /sys, which may vanish at any time.
std::optional<std::string> read_small_file(int folder, const std::string& path);
std::optional<std::string> read_small_file(const std::string& path);
void write_small_file(const std::string& path, std::string_view text);

// The first `most` names in a folder, in no order. Nothing on failure, with errno set.
std::optional<std::vector<std::string>> try_list_folder(int folder, const std::string& path,
                                                        std::size_t most = SIZE_MAX);
// Empty if there is no such folder. Throws for any other failure.
std::vector<std::string> list_folder(int folder, const std::string& path);

// False if `fd` is not readable in time. With -1 milliseconds, it waits for ever.
bool await_readable(int fd, int milliseconds);

// Without waiting. False for -1.
bool is_readable(int fd);

// For poll: rounded up, and never negative.
int milliseconds_until(Clock::time_point deadline);

}  // namespace importgate
