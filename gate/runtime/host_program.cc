#include "gate/runtime/host_program.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "gate/base/channel.h"
#include "gate/base/exec.h"
#include "gate/base/text.h"

namespace importgate {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kPatience{20};
constexpr std::size_t kMaxAnswerBytes = std::size_t{256} << 10;

bool is_program(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

// Reads until the program has ended. False if it took too long, said too much or was cancelled.
bool read_answer(pid_t pid, const Fd& pipe, int cancel_fd, std::string& answer) {
  const Fd exit(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  if (!exit) return false;
  std::array<pollfd, 3> fds{
      {{pipe.get(), POLLIN, 0}, {exit.get(), POLLIN, 0}, {cancel_fd, POLLIN, 0}}};
  PeerTimer timer(kPatience);
  while (answer.size() < kMaxAnswerBytes && timer.poll(fds) && fds[2].revents == 0) {
    // A child of the program may hold the pipe open.
    if (fds[0].revents == 0) return true;
    const std::string part = read_some(pipe.get(), kMaxAnswerBytes);
    if (part.empty()) fds[0].fd = -1;
    answer += part;
  }
  return false;
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (!is_program(name)) return std::nullopt;
    return fs::absolute(name);
  }
  const char* search_path = std::getenv("PATH");
  for (const auto folder :
       split_fields(search_path != nullptr ? search_path : "/usr/bin:/bin", ':')) {
    fs::path candidate = fs::path(folder) / name;
    if (candidate.is_absolute() && is_program(candidate)) return candidate;
  }
  return std::nullopt;
}

std::optional<std::string> find_own_program(const std::string& name) {
  std::error_code ignored;
  const fs::path prefix = fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
  // A wheel's command lies in bin/, and the rest in its Python package.
  std::vector<fs::path> homes{prefix, prefix / "importgate"};
  for (const char* libraries : {"lib", "lib64"}) {
    for (const std::string& python : list_folder(AT_FDCWD, prefix / libraries)) {
      if (!python.starts_with("python3")) continue;
      homes.push_back(prefix / libraries / python / "site-packages/importgate");
      homes.push_back(prefix / libraries / python / "dist-packages/importgate");
    }
  }
  for (const fs::path& home : homes) {
    if (auto program = find_program(home / "libexec/importgate" / name)) return program;
  }
  return std::nullopt;
}

std::string ask_program(const std::vector<std::string>& argv, int cancel_fd) {
  const Fd nothing(checked(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null"));
  FdPair out = make_pipe();
  const Fd complaints = make_memory_file("stderr", "");
  Spawn child{argv.at(0), argv, {}, {nothing.get(), out.theirs.get(), complaints.get()}};
  // A version manager's shim needs the environment to choose the real program.
  for (char** variable = environ; *variable != nullptr; ++variable) {
    child.environment.emplace_back(*variable);
  }
  const pid_t pid = spawn(child);
  out.theirs.close();

  std::string answer;
  const bool is_whole = read_answer(pid, out.ours, cancel_fd, answer);
  if (!is_whole) kill(-pid, SIGKILL);
  if (wait_for(pid) != 0 || !is_whole) {
    if (is_readable(cancel_fd)) throw Interrupted();
    lseek(complaints.get(), 0, SEEK_SET);
    const std::string complaint = read_some(complaints.get(), 120);
    throw std::runtime_error(complaint.empty() ? "it gave no answer"
                                               : complaint.substr(0, complaint.find('\n')));
  }
  return answer;
}

}  // namespace importgate
