#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace importgate {

// Why nothing of a script ran. Thrown inside the gate, and returned as part of a result.
class Refusal : public std::runtime_error {
 public:
  enum class Reason {
    policy,
    invalid,
    isolation,
    request,
    permission,
    unsupported,
    environment,
    capacity
  };

  Refusal(Reason reason, const std::string& message)
      : std::runtime_error(message), reason_(reason) {}

  Reason reason() const { return reason_; }

 private:
  Reason reason_;
};

}  // namespace importgate
