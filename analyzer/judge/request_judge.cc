#include "analyzer/judge/request_judge.h"

#include <fmt/format.h>

#include "analyzer/network/access.h"
#include "analyzer/policy/spelling.h"
#include "analyzer/words.h"

namespace importgate {
namespace {

// A client that ignores the proxy reaches the script's own server at any such address.
bool may_be_own_server(const Endpoint& endpoint) {
  return endpoint.is_loopback() || is_one_of(endpoint.host, "0.0.0.0 ::");
}

}  // namespace

std::optional<Finding> RequestJudge::refusal_of(const Fact& request) {
  if (grants_ == nullptr) return std::nullopt;
  std::optional<Finding> first;
  for (const std::string_view text : split(request.name)) {
    const Endpoint endpoint = Endpoint::parse(text, 0).value();
    const NetworkAccess access = access_to(*grants_, endpoint, request.method);
    if (!is_refusal(access) || (access == NetworkAccess::no_grant && may_be_own_server(endpoint)))
      return std::nullopt;
    if (first) continue;
    first = {
        .kind = FindingKind::effect,
        .name = endpoint.text(),
        .decision = Decision::refused,
        .rule = Rule::ungranted_url,
        .message = fmt::format("{}, so this request by {} would fail",
                               cause_of(access, endpoint, request.method), backticked(request.via)),
        .help = access == NetworkAccess::private_address
                    ? "do without this host: only the policy's `private` can open its address"
                    : advice_for(endpoint)};
  }
  return first;
}

// Each piece of advice sorts all the grants, so only the first few are fitted to their endpoint.
const std::string& RequestJudge::advice_for(const Endpoint& endpoint) {
  constexpr std::size_t kMostFitted = 16;
  const bool is_fitted = advice_.size() < kMostFitted || advice_.contains(endpoint.text());
  const Endpoint subject = is_fitted ? endpoint : Endpoint();
  const auto [entry, is_new] = advice_.try_emplace(subject.text());
  if (is_new) entry->second = grants_->advice_for(subject);
  return entry->second;
}

}  // namespace importgate
