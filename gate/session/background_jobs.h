// Lets a session's processes go on between two calls, and then holds them still.
#pragma once

#include <chrono>
#include <future>
#include <vector>

#include "gate/base/event.h"
#include "gate/sandbox/sandbox.h"

namespace importgate {

// A thread of its own has the sandbox, and answers the jobs' questions, until `stop`.
class BackgroundJobs {
 public:
  BackgroundJobs(Sandbox& sandbox, const std::vector<Service>& services,
                 const StreamServices& streams, std::chrono::milliseconds cpu,
                 Clock::time_point deadline)
      : run_(std::async(std::launch::async, [=, this, &sandbox] {
          const auto run = sandbox.run_in_background(services, streams, cpu, deadline, stop_.fd());
          sandbox.pause_until(deadline);
          return run;
        })) {}
  BackgroundJobs(const BackgroundJobs&) = delete;
  BackgroundJobs& operator=(const BackgroundJobs&) = delete;
  ~BackgroundJobs() { stop_.set(); }

  // Throws what the sandbox threw.
  Sandbox::BackgroundRun stop() {
    stop_.set();
    return run_.get();
  }

 private:
  Event stop_;
  // Its destructor waits for the thread.
  std::future<Sandbox::BackgroundRun> run_;
};

}  // namespace importgate
