#include "gate/network/host_network.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "gate/network/authorities.h"

namespace importgate {

void require_usable_grants(const Policy& policy) {
  const NetworkGrants* grants = policy.network();
  if (grants == nullptr || grants->is_empty()) return;
  grants->require_secrets();
  UpstreamProxies::from_environment();
  authority_certificates();
}

Dialer& HostNetwork::dialer() {
  const std::lock_guard lock(mutex_);
  if (!dialer_) dialer_ = std::make_unique<Dialer>();
  return *dialer_;
}

ProxyAccess HostNetwork::access_for(const NetworkGrants& grants) {
  const std::lock_guard lock(mutex_);
  if (!authorities_) {
    authorities_ = std::make_shared<const std::string>(
        fmt::format("{}\n", fmt::join(authority_certificates(), "\n")));
  }
  return {fmt::to_string(fmt::join(grants.sandbox_hosts(), ",")), authorities_};
}

std::shared_ptr<void> HostNetwork::take_shared_place() {
  const bool has_room = shared_room_-- > 0;
  const std::shared_ptr<void> place(this, [this](void* /*unused*/) { ++shared_room_; });
  return has_room ? place : nullptr;
}

}  // namespace importgate
