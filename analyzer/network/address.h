// IP addresses, and which of them are public. Nothing here touches the network.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace importgate {

// An IPv4 address is held in its IPv4-mapped form, so the two spellings are one address.
struct IpAddress {
  std::array<std::uint8_t, 16> bytes{};

  // Only a dotted quad of decimals, or IPv6 with no brackets and no zone.
  static std::optional<IpAddress> parse(std::string_view text);
  static IpAddress from_ipv4(const std::uint8_t* four_bytes);

  bool is_ipv4() const;
  // For NAT64 and 6to4, the IPv4 address that a packet ends up at. Otherwise the address itself.
  IpAddress unwrapped() const;
  // Global unicast, after unwrapping.
  bool is_public() const;
  bool is_loopback() const;
  std::string text() const;

  bool operator==(const IpAddress&) const = default;
};

struct AddressRange {
  IpAddress first;
  // Of the 128.
  unsigned prefix_bits = 0;

  // CIDR with no bits set past the prefix, or one address.
  static std::optional<AddressRange> parse(std::string_view text);

  // An IPv6 range holds no IPv4 address.
  bool contains(const IpAddress& address) const;
  std::string text() const;
};

}  // namespace importgate
