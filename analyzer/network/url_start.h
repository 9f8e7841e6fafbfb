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

// The endpoints of the URL that an expression gives. `read(piece, start, pieces)` appends a piece's
// texts to `start`, or its parts to `pieces`, where the next is last. It gives false if nothing
// after that is known.
template <typename Node>
std::vector<Endpoint> endpoints_of_expression(Node url, const auto& read) {
  UrlStart start;
  std::vector<Node> pieces{url};
  for (std::size_t step = 0; step < kMaxUrlSteps && start.is_open(); ++step) {
    if (pieces.empty()) {
      start.finish();
      break;
    }
    const Node piece = pieces.back();
    pieces.pop_back();
    if (!read(piece, start, pieces)) break;
  }
  return start.endpoints();
}

}  // namespace importgate
