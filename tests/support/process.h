// Runs the real program, as its users do.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace importgate::test {

struct Invocation {
  std::vector<std::string> argv;
  std::filesystem::path directory = "/";
  std::string input;
  // Runs in the child just before the program does: for another user, environment or terminal.
  std::function<void()> prepare;
};

struct Finished {
  int status = 0;  // 128 + n for a signal, as in a shell
  std::string out;
  std::string err;
};

// A running program. It is killed if it still runs when its owner goes.
class Process {
 public:
  explicit Process(const Invocation& invocation);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  // Reads until `text` has appeared on standard output; false if the output ends first.
  bool await_output(std::string_view text);
  Finished wait();

 private:
  bool read_some();

  pid_t pid_ = -1;
  int out_ = -1;
  int err_ = -1;
  Finished finished_;
};

std::filesystem::path importgate_program();

Finished run_importgate(std::vector<std::string> arguments,
                        const std::filesystem::path& directory = "/", std::string input = {});

}  // namespace importgate::test
