// What all of a gate's proxies share: the operator's settings, and the room for connections.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "analyzer/network/grants.h"
#include "analyzer/policy/policy.h"
#include "gate/network/dialer.h"
#include "gate/runtime/interpreter_options.h"

namespace importgate {

// Throws std::runtime_error, with the line or the variable at fault, unless this process can serve
// the policy's grants.
void require_usable_grants(const Policy& policy);

// Safe to share between threads. A gate that grants nothing reads no setting.
class HostNetwork {
 public:
  // Both throw as `require_usable_grants` does.
  Dialer& dialer();
  ProxyAccess access_for(const NetworkGrants& grants);

  // For the connections that sandboxes have beyond their first few.
  void set_shared_room(std::uint64_t connections) {
    shared_room_ = static_cast<std::int64_t>(connections);
  }
  // Holds one such place. Null if there is none.
  std::shared_ptr<void> take_shared_place();

 private:
  std::mutex mutex_;
  std::unique_ptr<Dialer> dialer_;
  std::shared_ptr<const std::string> authorities_;
  std::atomic<std::int64_t> shared_room_ = INT32_MAX;
};

}  // namespace importgate
