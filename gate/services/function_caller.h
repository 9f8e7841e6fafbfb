// Whoever runs a script's host functions: for the daemon, the client.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace importgate {

struct FunctionAnswer {
  // As gate/services/call_text.h describes it.
  std::string text;
  bool is_error = false;
  // Counts the text against a bound, until the script has taken it.
  std::shared_ptr<void> reservation;
};

// Safe to share between threads.
class FunctionCaller {
 public:
  FunctionCaller() = default;
  FunctionCaller(const FunctionCaller&) = delete;
  FunctionCaller& operator=(const FunctionCaller&) = delete;
  virtual ~FunctionCaller() = default;

  // Hands a call over, once. Calls are numbered from 1.
  virtual void send(std::size_t number, std::string_view name, std::string_view arguments) = 0;
  // Nothing once `give_up` has been called.
  virtual std::optional<FunctionAnswer> await_answer(std::size_t number) = 0;
  virtual void give_up() = 0;
};

}  // namespace importgate
