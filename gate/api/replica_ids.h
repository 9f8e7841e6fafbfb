// Ids of sessions and calls that tell any replica, and nobody else, which replica made them.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/network/endpoint.h"

namespace importgate::server {

// An id is a nonce, a MAC, and the maker's address and port under a pad. That is 32 hexadecimal
// digits for IPv4, and 56 for IPv6. Without the key, a client cannot have a replica dial an address
// of the client's choosing. Safe to share between threads.
class ReplicaIds {
 public:
  // `own` has an address, not a name.
  ReplicaIds(std::string key, const Endpoint& own);

  std::string make();
  // Takes 32 or 56 hexadecimal digits. Nothing unless a holder of the key made the id.
  std::optional<Endpoint> maker_of(std::string_view id) const;
  // What only a holder of the key can answer, as the replica at that address.
  std::string proof_of(const Endpoint& replica, std::string_view nonce) const;

 private:
  std::string hmac(std::string_view purpose, std::string_view message) const;
  // Its own inverse.
  std::string padded(std::string place, std::string_view nonce) const;

  const std::string key_;
  const std::string own_place_;
  std::atomic<std::uint64_t> next_nonce_;
};

}  // namespace importgate::server
