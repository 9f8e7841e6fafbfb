// How the front ends write down an HTTP request.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/network/endpoint.h"

namespace importgate {

// Calls, and their hosts, in one file. The rest are left to the proxy.
inline constexpr std::size_t kMaxRequests = 2000;

// The `name` of each fact for one call. A loop requests each of its endpoints. Any other call
// requests only one of them, so they share a fact.
inline std::vector<std::string> request_names(const std::vector<Endpoint>& endpoints,
                                              bool is_loop) {
  std::vector<std::string> names;
  for (const Endpoint& endpoint : endpoints) {
    if (is_loop || names.empty()) {
      names.push_back(endpoint.text());
    } else {
      names.back() += ' ' + endpoint.text();
    }
  }
  return names;
}

// In upper case, as most clients send it. Empty for text that is no method.
inline std::string request_method(std::string_view written) {
  constexpr std::size_t kLongest = 16;
  if (written.size() > kLongest) return {};
  std::string method;
  for (const char letter : written) {
    method += letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
    if (method.back() < 'A' || method.back() > 'Z') return {};
  }
  return method;
}

}  // namespace importgate
