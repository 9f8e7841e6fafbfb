// A thread for each stream that a service serves.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <thread>

#include "gate/base/event.h"

namespace importgate {

// Only one thread at a time may use it.
class StreamThreads {
 public:
  StreamThreads() = default;
  StreamThreads(const StreamThreads&) = delete;
  StreamThreads& operator=(const StreamThreads&) = delete;
  ~StreamThreads() { stop(); }

  // Gives one end of a socket pair, and `serve` the other, which does not block. Whatever `serve`
  // throws only closes its socket. Throws std::system_error if there is no room for either.
  Fd start(std::function<void(Fd)> serve);
  // Of the threads that have not finished.
  std::size_t count();

  // Readable once the threads are to end.
  int stop_fd() const { return stop_.fd(); }
  // Returns once they have.
  void stop();

 private:
  struct Worker {
    std::thread thread;
    std::atomic<bool> has_finished = false;
  };

  void join_finished();

  Event stop_;
  std::list<Worker> workers_;
};

}  // namespace importgate
