// What the host does for the streams that a script opens: see gate/base/streams.h.
#pragma once

#include <string>
#include <variant>

#include "gate/base/posix.h"

namespace importgate {

class StreamService {
 public:
  // A socket at whose other end the service works, or else a short answer that refuses.
  using Opening = std::variant<Fd, std::string>;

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
