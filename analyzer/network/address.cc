#include "analyzer/network/address.h"

#ifdef _WIN32
// Windows's headers define macros with everyday names, so CMake compiles this file alone there.
#include <ws2tcpip.h>
#else
#include <arpa/inet.h>
#include <sys/socket.h>
#endif

#include <algorithm>
#include <charconv>
#include <initializer_list>

namespace importgate {
namespace {

constexpr std::size_t kIpv4Offset = 12;
constexpr unsigned kIpv4PrefixBits = 8 * kIpv4Offset;
constexpr unsigned kAddressBits = 128;

IpAddress masked(IpAddress address, unsigned prefix_bits) {
  for (std::uint8_t& byte : address.bytes) {
    const unsigned kept = std::min(prefix_bits, 8U);
    byte &= static_cast<std::uint8_t>(0xff00U >> kept);
    prefix_bits -= kept;
  }
  return address;
}

bool is_in(const IpAddress& address, std::initializer_list<std::string_view> ranges) {
  return std::any_of(ranges.begin(), ranges.end(), [&](std::string_view range) {
    return AddressRange::parse(range).value().contains(address);
  });
}

}  // namespace

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return std::nullopt;
  const std::string terminated(text);
  IpAddress address;
  if (inet_pton(AF_INET6, terminated.c_str(), address.bytes.data()) == 1) return address;
  if (inet_pton(AF_INET, terminated.c_str(), address.bytes.data()) != 1) return std::nullopt;
  address = from_ipv4(address.bytes.data());
  // Some C libraries take leading zeros, which others read as octal.
  return address.text() == text ? std::optional(address) : std::nullopt;
}

IpAddress IpAddress::from_ipv4(const std::uint8_t* four_bytes) {
  IpAddress address;
  address.bytes[10] = address.bytes[11] = 0xff;
  std::copy_n(four_bytes, 4, address.bytes.begin() + kIpv4Offset);
  return address;
}

bool IpAddress::is_ipv4() const {
  return *this == from_ipv4(&bytes[kIpv4Offset]);
}

IpAddress IpAddress::unwrapped() const {
  if (is_in(*this, {"64:ff9b::/96"})) return from_ipv4(&bytes[kIpv4Offset]);
  return is_in(*this, {"2002::/16"}) ? from_ipv4(&bytes[2]) : *this;
}

// The ranges are those that IANA's special-purpose registries mark as not globally reachable, with
// multicast. Teredo lies in 2001::/23.
bool IpAddress::is_public() const {
  const IpAddress address = unwrapped();
  if (!address.is_ipv4()) {
    return is_in(address, {"2000::/3"}) &&
           !is_in(address, {"2001::/23", "2001:db8::/32", "3fff::/20"});
  }
  // The last is Azure's platform address, which every machine there reaches as its own host.
  return !is_in(address, {"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8",
                          "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24", "192.0.2.0/24",
                          "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24",
                          "203.0.113.0/24", "224.0.0.0/3", "168.63.129.16"});
}

bool IpAddress::is_loopback() const {
  return is_in(*this, {"127.0.0.0/8", "::1"});
}

std::string IpAddress::text() const {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  return is_ipv4() ? inet_ntop(AF_INET, &bytes[kIpv4Offset], buffer.data(), buffer.size())
                   : inet_ntop(AF_INET6, bytes.data(), buffer.data(), buffer.size());
}

std::optional<AddressRange> AddressRange::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto first = IpAddress::parse(text.substr(0, slash));
  if (!first) return std::nullopt;
  if (slash == std::string_view::npos) return AddressRange{*first, kAddressBits};
  std::uint8_t written = 0;
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data() + slash + 1, end, written);
  const unsigned bits = written + (text.find(':') == std::string_view::npos ? kIpv4PrefixBits : 0);
  if (error != std::errc() || rest != end || bits > kAddressBits) return std::nullopt;
  return masked(*first, bits) == *first ? std::optional(AddressRange{*first, bits}) : std::nullopt;
}

bool AddressRange::contains(const IpAddress& address) const {
  return address.is_ipv4() == first.is_ipv4() && masked(address, prefix_bits) == first;
}

std::string AddressRange::text() const {
  return first.text() + "/" + std::to_string(prefix_bits - (first.is_ipv4() ? kIpv4PrefixBits : 0));
}

}  // namespace importgate
