#include "gate/network/upstream.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <boost/url/parse.hpp>
#include <boost/url/url_view.hpp>
#include <cstdlib>
#include <initializer_list>
#include <stdexcept>

#include "gate/digest.h"

namespace importgate {
namespace {

struct Variable {
  std::string name;
  std::string value;
};

Variable first_set(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0')
      return {name, value};
  }
  return {};
}

std::optional<UpstreamProxy> proxy_in(const Variable& variable) {
  if (variable.value.empty()) return std::nullopt;
  const std::string text =
      (variable.value.find("://") == std::string::npos ? "http://" : "") + variable.value;
  const auto url = boost::urls::parse_uri(text);
  const auto endpoint = url && url->scheme_id() == boost::urls::scheme::http &&
                                (url->encoded_path().empty() || url->encoded_path() == "/")
                            ? Endpoint::parse(std::string(url->encoded_host_and_port()), kHttpPort)
                            : std::nullopt;
  if (!endpoint) {
    throw std::runtime_error(
        fmt::format("{} must be http://[USER:PASSWORD@]HOST[:PORT], with other characters than "
                    "letters and digits in the user and password percent-encoded",
                    variable.name));
  }
  if (!url->has_userinfo()) return UpstreamProxy{*endpoint};
  return UpstreamProxy{*endpoint, fmt::format("Proxy-Authorization: Basic {}\r\n",
                                              base64(url->user() + ":" + url->password()))};
}

// As curl reads NO_PROXY: `*`, a range, or a name with all names below it, perhaps with a port.
bool is_excepted(std::string_view entry, const Endpoint& origin) {
  if (entry == "*") return true;
  if (const auto range = AddressRange::parse(entry))
    return origin.address() && range->contains(*origin.address());
  entry.remove_prefix(std::min(entry.find_first_not_of("*."), entry.size()));
  const auto named = Endpoint::parse(entry, origin.port);
  return named && named->port == origin.port && ("." + origin.host).ends_with("." + named->host);
}

}  // namespace

UpstreamProxies UpstreamProxies::from_environment() {
  static const RE2 kEntry(R"(([^,\s]+))");
  UpstreamProxies proxies;
  proxies.for_http_ = proxy_in(first_set({"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"}));
  proxies.for_tls_ = proxy_in(first_set({"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}));
  const std::string exceptions = first_set({"no_proxy", "NO_PROXY"}).value;
  re2::StringPiece rest(exceptions);
  for (std::string entry; RE2::FindAndConsume(&rest, kEntry, &entry);)
    proxies.exceptions_.push_back(entry);
  return proxies;
}

std::vector<std::string> UpstreamProxies::describe() const {
  std::vector<std::string> lines;
  if (for_tls_) lines.push_back(for_tls_->endpoint.text() + " for https://");
  if (for_http_) lines.push_back(for_http_->endpoint.text() + " for http://");
  if (!lines.empty() && !exceptions_.empty())
    lines.push_back(fmt::format("but not for {}", fmt::join(exceptions_, ", ")));
  return lines;
}

const UpstreamProxy* UpstreamProxies::proxy_for(const Endpoint& origin, bool is_tls) const {
  const auto& proxy = is_tls ? for_tls_ : for_http_;
  const bool is_direct =
      !proxy || origin.is_loopback() || std::ranges::any_of(exceptions_, [&](const auto& entry) {
        return is_excepted(entry, origin);
      });
  return is_direct ? nullptr : &*proxy;
}

}  // namespace importgate
