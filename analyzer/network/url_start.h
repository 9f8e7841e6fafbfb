// The host and port of a URL whose start is known, piece by piece.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/network/endpoint.h"

namespace importgate {

// How many expressions a front end looks at for the start of one URL.
inline constexpr std::size_t kMaxUrlSteps = 32;

// Nothing unless it is an http:// or https:// URL whose host every client reads alike.
std::optional<Endpoint> endpoint_of_url(std::string_view url);

class UrlStart {
 public:
  // The next piece is one of these texts.
  void append(std::span<const std::string_view> alternatives);
  // No piece follows.
  void finish();
  // Whether a further piece may change the host or port.
  bool is_open() const { return !open_.empty(); }
  // Each that the URL may have, once. Empty if any is not known.
  std::vector<Endpoint> endpoints() const;

 private:
  void give_up();

  std::set<std::string> open_{""};
  // Each ends with its port, or else its host.
  std::set<std::string> closed_;
};

}  // namespace importgate
