#include "tests/support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <utility>

namespace importgate::test {
namespace {

// For every program that a test starts, so that `check` leaves the user's own cache alone.
[[maybe_unused]] const int kCacheMoved =
    setenv("XDG_CACHE_HOME", IMPORTGATE_PROGRAM "-test-cache", 1);

void drain(int& fd, std::string& into) {
  std::array<char, 65536> buffer{};
  const ssize_t count = read(fd, buffer.data(), buffer.size());
  if (count > 0) {
    into.append(buffer.data(), count);
  } else {
    close(std::exchange(fd, -1));
  }
}

}  // namespace

Process::Process(const Invocation& invocation) {
  std::array<int, 2> out{};
  std::array<int, 2> err{};
  const int input = memfd_create("input", MFD_CLOEXEC);
  if (pwrite(input, invocation.input.data(), invocation.input.size(), 0) < 0 ||
      pipe2(out.data(), O_CLOEXEC) != 0 || pipe2(err.data(), O_CLOEXEC) != 0) {
    throw std::runtime_error("cannot make the program's standard streams");
  }
  std::vector<char*> argv;
  argv.reserve(invocation.argv.size() + 1);
  for (const std::string& argument : invocation.argv) {
    argv.push_back(const_cast<char*>(argument.c_str()));
  }
  argv.push_back(nullptr);

  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot fork");
  if (pid_ == 0) {
    dup2(input, STDIN_FILENO);
    dup2(out[1], STDOUT_FILENO);
    dup2(err[1], STDERR_FILENO);
    if (invocation.prepare) invocation.prepare();
    if (chdir(invocation.directory.c_str()) == 0) execvp(argv[0], argv.data());
    perror(argv[0]);
    _exit(127);
  }
  close(input);
  close(out[1]);
  close(err[1]);
  out_ = out[0];
  err_ = err[0];
}

Process::~Process() {
  if (pid_ > 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  if (out_ >= 0) close(out_);
  if (err_ >= 0) close(err_);
}

bool Process::read_some() {
  if (out_ < 0 && err_ < 0) return false;
  std::array<pollfd, 2> fds{{{out_, POLLIN, 0}, {err_, POLLIN, 0}}};
  poll(fds.data(), fds.size(), -1);
  if (fds[0].revents != 0) drain(out_, finished_.out);
  if (fds[1].revents != 0) drain(err_, finished_.err);
  return true;
}

bool Process::await_output(std::string_view text) {
  while (finished_.out.find(text) == std::string::npos) {
    if (!read_some()) return false;
  }
  return true;
}

Finished Process::wait() {
  while (read_some()) {
  }
  int status = 0;
  waitpid(std::exchange(pid_, -1), &status, 0);
  finished_.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return finished_;
}

std::filesystem::path importgate_program() {
  return IMPORTGATE_PROGRAM;
}

Finished run_importgate(std::vector<std::string> arguments, const std::filesystem::path& directory,
                        std::string input) {
  arguments.insert(arguments.begin(), importgate_program());
  return Process({.argv = std::move(arguments), .directory = directory, .input = std::move(input)})
      .wait();
}

}  // namespace importgate::test
