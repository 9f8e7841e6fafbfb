// What the host does for the streams that a script opens: see gate/base/streams.h.
#pragma once

#include <memory>
#include <string>
#include <variant>

#include "gate/base/posix.h"

namespace importgate {

class StreamService {
 public:
  struct Served {
    // The service works at its other end.
    Fd socket;
    // Counts the socket against a limit.
    std::shared_ptr<void> place;
  };
  // Or else a short answer that refuses.
  using Opening = std::variant<Served, std::string>;

  StreamService() = default;
  StreamService(const StreamService&) = delete;
  StreamService& operator=(const StreamService&) = delete;
  virtual ~StreamService() = default;

  // Does not block.
  virtual Opening open() = 0;
};

// Null for what the script has not been granted.
struct StreamServices {
  StreamService* calls = nullptr;
  StreamService* connections = nullptr;
};

}  // namespace importgate
