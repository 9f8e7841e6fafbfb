#include "gate/guest/script_clock.h"

#include <algorithm>
#include <utility>

namespace importgate::guest {
namespace {

// A shorter wait is the ordinary cost of a question, and is the script's to pay.
constexpr std::chrono::milliseconds kLongestWait{500};

}  // namespace

int ScriptClock::update(std::optional<Clock::time_point> waiting_since, bool awaits_function) {
  const auto now = Clock::now();
  if (const auto since = std::exchange(awaiting_function_since_, std::nullopt)) {
    const auto waited = std::min(now - *since, function_allowance_);
    function_allowance_ -= waited;
    deadline_ += waited;
  }
  const auto overdue_at = waiting_since ? *waiting_since + kLongestWait : Clock::time_point::max();
  if (stopped_at_) {
    if (now >= overdue_at) return -1;
    deadline_ += now - *stopped_at_;
    stopped_at_.reset();
    Processes::thaw();
  }
  if (now >= deadline_) return 0;
  if (now < overdue_at) {
    if (awaits_function) awaiting_function_since_ = now;
    return std::max(1, milliseconds_until(std::min(
                           deadline_ + (awaits_function ? function_allowance_ : Clock::duration()),
                           overdue_at)));
  }
  stopped_at_ = now;
  processes_.freeze();
  // Freezing may have reaped the script, so the caller must look before it waits for ever.
  return 1;
}

}  // namespace importgate::guest
