// What becomes of a request, as far as that can be told without resolving a name.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "analyzer/network/grants.h"

namespace importgate {

enum class NetworkAccess : std::uint8_t {
  sandbox,  // it stays inside, and never meets the proxy
  host,
  route,
  // The proxy refuses the rest.
  no_grant,
  no_route,
  wrong_method,
  private_address,
};

inline bool is_refusal(NetworkAccess access) {
  return access >= NetworkAccess::no_grant;
}

// `method` is in upper case, or empty if it is not known.
NetworkAccess access_to(const NetworkGrants& grants, const Endpoint& endpoint,
                        std::string_view method = {});

// For a refusal: a clause that starts with the endpoint.
std::string cause_of(NetworkAccess refusal, const Endpoint& endpoint, std::string_view method = {});

}  // namespace importgate
