#include "gate/services/host_functions.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "gate/digest.h"
#include "gate/guest/protocol.h"
#include "gate/services/call_text.h"
#include "gate/units.h"

namespace importgate {
namespace {

constexpr std::size_t kSmallCallBytes = 64 << 10;
constexpr std::size_t kNameRoomBytes = 256;

class RefusedCall : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace

StreamService::Opening HostFunctions::open() try {
  // A thread can outlast its stream by a moment.
  if (threads_.count() >= 2 * guest::kMaxCallsAtOnce) return failure_answer("too many calls wait");
  has_served_ = true;
  return Served{
      threads_.start([this](Fd socket) { serve({std::move(socket), threads_.stop_fd()}); })};
} catch (const std::system_error& error) {
  return failure_answer(std::string("the gate has no room for a call: ") + error.what());
}

std::vector<FunctionCall> HostFunctions::finish() {
  // If the sandbox died before the script started, another sandbox will need the same caller.
  if (has_served_) caller_.give_up();
  threads_.stop();
  return std::move(calls_);
}

void HostFunctions::serve(Socket script) {
  try {
    const std::size_t number = hand_over(script);
    const auto answer = caller_.await_answer(number);
    if (!answer) throw RefusedCall("the cell that made this call ended before the function did");
    {
      std::string digest = sha256(answer->text);
      const std::lock_guard lock(calls_mutex_);
      calls_.at(number - 1).answer_sha256 = std::move(digest);
      calls_.at(number - 1).has_raised = answer->is_error;
    }
    script.write(answer->text);
    script.end_writing();
  } catch (const RefusedCall& refusal) {
    script.write(failure_answer(refusal.what()));
  }
}

std::size_t HostFunctions::hand_over(Socket& script) {
  std::unique_lock large_call(large_call_mutex_, std::defer_lock);
  std::string text;
  std::array<char, kSmallCallBytes / 4> piece{};
  while (text.size() <= kMaxCallBytes + kNameRoomBytes) {
    const std::size_t count = script.read(piece);
    if (count == 0) break;
    if (text.size() + count > kSmallCallBytes && !large_call) {
      large_call.lock();
      // Reserved pages cost nothing until they are written.
      text.reserve(kMaxCallBytes + kNameRoomBytes + piece.size());
    }
    text.append(piece.data(), count);
  }

  const std::size_t divide = text.find('\n');
  const auto name = std::ranges::find(names_, std::string_view(text).substr(0, divide));
  if (name == names_.end() || divide == std::string::npos) {
    throw RefusedCall("the caller has given this script or cell no such function");
  }
  const std::string_view arguments = std::string_view(text).substr(divide + 1);
  if (arguments.size() > kMaxCallBytes) {
    throw RefusedCall(fmt::format("the arguments of {} are larger than {} as JSON", *name,
                                  format_size(kMaxCallBytes)));
  }
  if (const auto fault = fault_in_arguments(arguments)) {
    throw RefusedCall(fmt::format("the arguments of {} cannot be used, as {}", *name, *fault));
  }
  std::size_t number = 0;
  {
    FunctionCall call{*name, sha256(arguments)};
    const std::lock_guard lock(calls_mutex_);
    if (calls_.size() >= most_calls_) {
      throw RefusedCall(
          fmt::format("a script or cell may make {} calls of host functions, and this call of {} "
                      "would be one more: ask for more in each call",
                      most_calls_, *name));
    }
    calls_.push_back(std::move(call));
    number = calls_.size();
  }
  caller_.send(number, *name, arguments);
  return number;
}

void serve_functions(Job& job, std::optional<HostFunctions>& service, FunctionCaller* caller,
                     const GrantLimits& limits) {
  if (job.invocation->functions.empty()) return;
  if (caller == nullptr) throw std::logic_error("functions were named, but have no caller");
  job.streams.calls = &service.emplace(job.invocation->functions, *caller, limits.calls);
  job.function_wait = limits.call_wait;
}

}  // namespace importgate
