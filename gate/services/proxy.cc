#include "gate/services/proxy.h"

#include <fmt/format.h>

#include <array>
#include <system_error>
#include <utility>

#include "gate/network/conversation.h"

namespace importgate {

std::string Proxy::refuse(const std::string& cause) {
  const Denial denial(kOverLimitStatus, cause);
  ledger_.note(denial);
  return denial.response();
}

StreamService::Opening Proxy::open() try {
  const std::size_t open = open_.use_count() - 1;
  if (open >= most_connections_) {
    return refuse(fmt::format("a sandbox may have {} connections open at once", most_connections_));
  }
  std::shared_ptr<void> shared = open < kOwnConnections ? nullptr : host_.take_shared_place();
  if (open >= kOwnConnections && !shared) {
    return refuse("the gate has as many connections open as it can: use fewer at once");
  }
  // The connection counts until both its thread and the stream's socket have gone.
  const std::shared_ptr<void> place = std::make_shared<std::array<std::shared_ptr<void>, 2>>(
      std::array<std::shared_ptr<void>, 2>{open_, std::move(shared)});
  const auto serve = [this, place](Fd socket) {
    const Dial dial = [this](const Target& target, const Socket& script) {
      return dialer_.dial(target, grants_, script);
    };
    converse_as_proxy({std::move(socket), threads_.stop_fd()}, grants_, dial, ledger_);
  };
  return Served{threads_.start(serve), place};
} catch (const std::system_error& error) {
  return refuse(std::string("the gate has no room for a connection: ") + error.what());
}

}  // namespace importgate
