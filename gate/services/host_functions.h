// Serves the calls that one script or cell makes of its caller's functions.
//
// A call is a stream: the function's name, a line feed and the arguments, and then the answer.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "gate/grant_limits.h"
#include "gate/network/socket.h"
#include "gate/result.h"
#include "gate/sandbox/sandbox.h"
#include "gate/sandbox/stream_service.h"
#include "gate/services/function_caller.h"
#include "gate/services/stream_threads.h"

namespace importgate {

class HostFunctions : public StreamService {
 public:
  // The names and the caller outlive this.
  HostFunctions(const std::vector<std::string>& names, FunctionCaller& caller,
                std::uint64_t most_calls)
      : names_(names), caller_(caller), most_calls_(most_calls) {}
  ~HostFunctions() override { finish(); }

  Opening open() override;
  // Ends the calls that still wait, and gives every call that reached the caller.
  std::vector<FunctionCall> finish();

 private:
  void serve(Socket script);
  // Gives the call's number. Throws Refused.
  std::size_t hand_over(Socket& script);

  const std::vector<std::string>& names_;
  FunctionCaller& caller_;
  const std::uint64_t most_calls_;
  bool has_served_ = false;
  // Held while a large call is in memory, so that a script has one at most.
  std::mutex large_call_mutex_;
  std::mutex calls_mutex_;
  std::vector<FunctionCall> calls_;
  StreamThreads threads_;
};

// If the job's invocation names functions, starts their service in `service` for that job.
void serve_functions(Job& job, std::optional<HostFunctions>& service, FunctionCaller* caller,
                     const GrantLimits& limits);

}  // namespace importgate
