#include "gate/services/stream_threads.h"

#include <fcntl.h>

#include <csignal>
#include <utility>

namespace importgate {

Fd StreamThreads::start(std::function<void(Fd)> serve) {
  join_finished();
  FdPair pair = make_socket_pair();
  checked(fcntl(pair.theirs.get(), F_SETFL, O_NONBLOCK), "fcntl");
  std::list<Worker> one(1);
  one.front().thread =
      std::thread([&has_finished = one.front().has_finished, work = std::move(serve),
                   socket = std::move(pair.theirs)]() mutable {
        // OpenSSL writes without MSG_NOSIGNAL.
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, nullptr);
        try {
          work(std::move(socket));
        } catch (const std::exception&) {
          socket.close();
        }
        has_finished = true;
      });
  workers_.splice(workers_.end(), one);
  return std::move(pair.ours);
}

void StreamThreads::join_finished() {
  workers_.remove_if([](Worker& worker) {
    if (!worker.has_finished) return false;
    worker.thread.join();
    return true;
  });
}

std::size_t StreamThreads::count() {
  join_finished();
  return workers_.size();
}

void StreamThreads::stop() {
  stop_.set();
  for (Worker& worker : workers_) worker.thread.join();
  workers_.clear();
}

}  // namespace importgate
