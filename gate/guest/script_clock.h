// A script's deadline, which does not come nearer while the gate or a host function keeps the
// script waiting.
#pragma once

#include <chrono>
#include <optional>

#include "gate/guest/processes.h"

namespace importgate::guest {

// For the gate, the clock stands still only while every process is stopped, so a script gains no
// time by making the gate wait. For a function, other threads go on, since they may have calls of
// their own to make. The CPU limit and the allowance bound what that gains.
class ScriptClock {
 public:
  ScriptClock(Processes& processes, std::chrono::milliseconds timeout,
              std::chrono::milliseconds function_allowance)
      : processes_(processes),
        deadline_(Clock::now() + timeout),
        function_allowance_(function_allowance) {}

  // Stops or resumes the script, which has been waiting for the gate since the given time, if at
  // all. Gives poll's timeout until the next call is due, and 0 at the deadline.
  int update(std::optional<Clock::time_point> waiting_since, bool awaits_function);

 private:
  Processes& processes_;
  Clock::time_point deadline_;
  std::optional<Clock::time_point> stopped_at_;
  Clock::duration function_allowance_;
  std::optional<Clock::time_point> awaiting_function_since_;
};

}  // namespace importgate::guest
