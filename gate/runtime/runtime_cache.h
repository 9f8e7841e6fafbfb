#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace importgate {

// Keeps what is slow to learn about a runtime from one process to the next. By default nothing is
// kept. Safe to share between threads.
struct RuntimeCache {
  // Empty if nothing is stored under the name.
  std::function<std::string(const std::string& name)> load = [](const std::string&) {
    return std::string();
  };
  std::function<void(const std::string& name, std::string_view bytes)> store =
      [](const std::string&, std::string_view) {};
  // A folder that only the user can write to, or else empty.
  std::string bytecode_home;
};

}  // namespace importgate
