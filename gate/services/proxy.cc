#include "gate/services/proxy.h"

#include <fmt/format.h>

#include <system_error>
#include <utility>

#include "gate/network/conversation.h"

namespace importgate {
namespace {

// So that other sandboxes cannot shut this one out.
constexpr std::size_t kOwnConnections = 8;

}  // namespace

std::string Proxy::refuse(const std::string& cause) {
  const Denial denial(kOverLimitStatus, cause);
  ledger_.note(denial);
  return denial.response();
}

StreamService::Opening Proxy::open() try {
  const std::size_t open = threads_.count();
  if (open >= most_connections_) {
    return refuse(fmt::format("a sandbox may have {} connections open at once", most_connections_));
  }
  std::shared_ptr<void> place = open < kOwnConnections ? nullptr : host_.take_shared_place();
  if (open >= kOwnConnections && !place) {
    return refuse("the gate has as many connections open as it can: use fewer at once");
  }
  return threads_.start([this, held = std::move(place)](Fd socket) {
    const Dial dial = [this](const Target& target, const Socket& script) {
      return dialer_.dial(target, grants_, script);
    };
    converse_as_proxy({std::move(socket), threads_.stop_fd()}, grants_, dial, ledger_);
  });
} catch (const std::system_error& error) {
  return refuse(std::string("the gate has no room for a connection: ") + error.what());
}

}  // namespace importgate
