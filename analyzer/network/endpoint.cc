#include "analyzer/network/endpoint.h"

#include <re2/re2.h>

#include <algorithm>
#include <charconv>

namespace importgate {

std::optional<std::string> canonical_host(std::string_view text) {
  constexpr std::size_t kLongestName = 253;
  const bool has_brackets = text.starts_with('[') && text.ends_with(']');
  if (has_brackets != (text.find(':') != std::string_view::npos)) return std::nullopt;
  if (const auto address = IpAddress::parse(has_brackets ? text.substr(1, text.size() - 2) : text))
    return address->text();

  std::string name(text.substr(0, text.size() - (text.ends_with('.') ? 1 : 0)));
  std::transform(name.begin(), name.end(), name.begin(), [](char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 'a' - 'A') : c;
  });
  static const RE2 kName(R"((?:[a-z0-9_-]{1,63}\.)*([a-z0-9_-]{1,63}))");
  // A resolver reads a name that ends in a number as an address.
  static const RE2 kNumber("[0-9]+|0x[0-9a-f]*");
  std::string last_label;
  const bool is_name = name.size() <= kLongestName && RE2::FullMatch(name, kName, &last_label) &&
                       !RE2::FullMatch(last_label, kNumber);
  return is_name ? std::optional(name) : std::nullopt;
}

std::optional<Endpoint> Endpoint::parse(std::string_view authority, std::uint16_t usual_port) {
  std::uint16_t port = usual_port;
  const std::size_t colon =
      authority.ends_with(']') ? std::string_view::npos : authority.rfind(':');
  if (colon != std::string_view::npos) {
    const char* end = authority.data() + authority.size();
    const auto [rest, error] = std::from_chars(authority.data() + colon + 1, end, port);
    if (error != std::errc() || rest != end) return std::nullopt;
  }
  const auto host = canonical_host(authority.substr(0, colon));
  return host && port != 0 ? std::optional(Endpoint{*host, port}) : std::nullopt;
}

bool Endpoint::is_loopback() const {
  const auto literal = address();
  return literal ? literal->is_loopback() : host == "localhost";
}

std::string Endpoint::text(std::uint16_t usual_port) const {
  const std::string name = host.find(':') == std::string::npos ? host : "[" + host + "]";
  return port == usual_port ? name : name + ":" + std::to_string(port);
}

}  // namespace importgate
