// Shows a script's output as it arrives.
#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace importgate::cli {

// It writes from a thread of its own, so that a slow reader costs the script none of its time. A
// pipe or file gets the exact bytes. A terminal gets control characters spelled out, since they
// could drive it from inside the sandbox.
class LiveOutput {
 public:
  LiveOutput();
  LiveOutput(const LiveOutput&) = delete;
  LiveOutput& operator=(const LiveOutput&) = delete;
  ~LiveOutput() { finish(); }

  // If a write fails, the process is sent SIGPIPE.
  void add(bool is_stderr, std::string_view bytes);
  // Waits until all is written. Gives the errno of a write that failed, or 0.
  int finish();

 private:
  struct Piece {
    int fd;
    std::string bytes;
  };

  void write_pieces();
  void write(const Piece& piece, bool is_last);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Piece> pieces_;
  bool is_finished_ = false;
  // The writer's own: by descriptor, the start of a character whose end has not yet come.
  std::array<std::string, 3> held_back_;
  int error_ = 0;
  std::thread writer_;
};

}  // namespace importgate::cli
