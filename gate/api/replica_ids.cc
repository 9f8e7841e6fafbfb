#include "gate/api/replica_ids.h"

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/hex.hpp>
#include <stdexcept>
#include <utility>

#include "gate/base/text.h"
#include "gate/digest.h"

namespace importgate::server {
namespace {

constexpr std::size_t kNonceBytes = 5;
constexpr std::size_t kMacBytes = 5;
constexpr std::size_t kPortBytes = 2;
constexpr std::size_t kIpv4Bytes = 4;

std::string place_of(const Endpoint& endpoint) {
  const IpAddress address = endpoint.address().value();
  std::string place(address.is_ipv4() ? address.bytes.end() - kIpv4Bytes : address.bytes.begin(),
                    address.bytes.end());
  return place + boost::algorithm::unhex(fmt::format("{:04x}", endpoint.port));
}

Endpoint endpoint_at(std::string_view place) {
  const std::size_t size = place.size() - kPortBytes;
  IpAddress address;
  std::copy_n(place.begin(), size, address.bytes.begin());
  const auto port = leading_number(boost::algorithm::hex(std::string(place.substr(size))), 16);
  return {(size == kIpv4Bytes ? IpAddress::from_ipv4(address.bytes.data()) : address).text(),
          static_cast<std::uint16_t>(port.value())};
}

}  // namespace

ReplicaIds::ReplicaIds(std::string key, const Endpoint& own)
    : key_(std::move(key)),
      own_place_(place_of(own)),
      // A replica that restarts at the same address must not make the same ids.
      next_nonce_(leading_number(random_id().substr(0, 2 * kNonceBytes), 16).value()) {}

std::string ReplicaIds::hmac(std::string_view purpose, std::string_view message) const {
  const std::string text = std::string(purpose).append(message);
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (HMAC(EVP_sha256(), key_.data(), static_cast<int>(key_.size()),
           reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data(),
           &size) == nullptr) {
    throw std::runtime_error("OpenSSL cannot compute an HMAC");
  }
  return {digest.begin(), digest.begin() + size};
}

std::string ReplicaIds::padded(std::string place, std::string_view nonce) const {
  const std::string pad = hmac("pad", nonce);
  for (std::size_t i = 0; i < place.size(); ++i) place[i] = static_cast<char>(place[i] ^ pad.at(i));
  return place;
}

std::string ReplicaIds::make() {
  const std::string nonce = boost::algorithm::unhex(
      fmt::format("{:010x}", next_nonce_++ % (std::uint64_t{1} << (8 * kNonceBytes))));
  return boost::algorithm::hex_lower(nonce + hmac("mac", nonce + own_place_).substr(0, kMacBytes) +
                                     padded(own_place_, nonce));
}

std::string ReplicaIds::proof_of(const Endpoint& replica, std::string_view nonce) const {
  return boost::algorithm::hex_lower(hmac("proof", replica.text().append(" ").append(nonce)));
}

std::optional<Endpoint> ReplicaIds::maker_of(std::string_view id) const {
  const std::string bytes = boost::algorithm::unhex(std::string(id));
  const std::string nonce = bytes.substr(0, kNonceBytes);
  const std::string place = padded(bytes.substr(kNonceBytes + kMacBytes), nonce);
  if (CRYPTO_memcmp(hmac("mac", nonce + place).data(), &bytes[kNonceBytes], kMacBytes) != 0)
    return std::nullopt;
  return endpoint_at(place);
}

}  // namespace importgate::server
