// A host and a port, in the one spelling that is matched, resolved and recorded.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/network/address.h"

namespace importgate {

inline constexpr std::uint16_t kHttpPort = 80;
inline constexpr std::uint16_t kHttpsPort = 443;

// A DNS name in lower case with no final dot, or an address with no brackets. Nothing for any other
// text, such as an address in hexadecimal or as one number. IPv6 must come in brackets.
std::optional<std::string> canonical_host(std::string_view text);

struct Endpoint {
  // As canonical_host gives it.
  std::string host;
  std::uint16_t port = 0;

  // HOST or HOST:PORT.
  static std::optional<Endpoint> parse(std::string_view authority, std::uint16_t usual_port);

  // Nothing for a name.
  std::optional<IpAddress> address() const { return IpAddress::parse(host); }
  // By its address or as `localhost`.
  bool is_loopback() const;
  // As in a URL, where the usual port is left out.
  std::string text(std::uint16_t usual_port = 0) const;

  bool operator==(const Endpoint&) const = default;
};

}  // namespace importgate
