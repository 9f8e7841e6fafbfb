#include "analyzer/network/url_start.h"

#include <algorithm>
#include <utility>

#include "analyzer/policy/spelling.h"

namespace importgate {
namespace {

constexpr std::string_view kSlashes = "://";
// These keep the cost of one URL small, whatever a script builds it from.
constexpr std::size_t kLongestOrigin = 512;
constexpr std::size_t kMostOpen = 16;
constexpr std::size_t kMostAlternatives = 256;

std::size_t end_of_origin(std::string_view url) {
  const std::size_t slashes = url.find(kSlashes);
  return slashes == std::string_view::npos ? slashes
                                           : url.find_first_of("/?#", slashes + kSlashes.size());
}

}  // namespace

std::optional<Endpoint> endpoint_of_url(std::string_view url) {
  url = url.substr(0, end_of_origin(url));
  const std::size_t slashes = url.find(kSlashes);
  // Some clients end the host at a backslash, and others do not.
  if (slashes == std::string_view::npos || url.find('\\') != std::string_view::npos)
    return std::nullopt;
  const std::string scheme = folded(url.substr(0, slashes));
  if (scheme != "http" && scheme != "https") return std::nullopt;
  const std::string_view authority = url.substr(slashes + kSlashes.size());
  return Endpoint::parse(authority.substr(authority.rfind('@') + 1),
                         scheme == "http" ? kHttpPort : kHttpsPort);
}

void UrlStart::append(std::span<const std::string_view> alternatives) {
  if (closed_.size() + open_.size() * alternatives.size() > kMostAlternatives) return give_up();
  for (const std::string& start : std::exchange(open_, {})) {
    for (const std::string_view piece : alternatives) {
      std::string text = start + std::string(piece.substr(0, kLongestOrigin));
      if (const std::size_t end = end_of_origin(text); end < kLongestOrigin) {
        closed_.insert(text.substr(0, end));
      } else if (text.size() < kLongestOrigin && open_.size() < kMostOpen) {
        open_.insert(std::move(text));
      } else {
        return give_up();
      }
    }
  }
}

void UrlStart::finish() {
  closed_.merge(open_);
  open_.clear();
}

void UrlStart::give_up() {
  open_.clear();
  closed_.clear();
}

std::vector<Endpoint> UrlStart::endpoints() const {
  if (is_open()) return {};
  std::vector<Endpoint> all;
  for (const std::string& origin : closed_) {
    const auto endpoint = endpoint_of_url(origin);
    if (!endpoint) return {};
    if (std::ranges::count(all, *endpoint) == 0) all.push_back(*endpoint);
  }
  return all;
}

}  // namespace importgate
