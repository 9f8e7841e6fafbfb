#include <fcntl.h>
#include <re2/re2.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "analyzer/policy/load.h"
#include "gate/base/event.h"
#include "gate/base/text.h"
#include "gate/network/conversation.h"
#include "tests/fuzz/input.h"
#include "tests/fuzz/invariant.h"
#include "tests/fuzz/targets.h"

namespace importgate::fuzz {
namespace {

constexpr std::string_view kSecret = "7d1c0a9be2f4";
// Nobody reads while the proxy writes, so all must fit in the sockets' buffers.
constexpr std::size_t kMostScriptBytes = 80 << 10;
constexpr std::uint64_t kMostTrafficBytes = 16 << 10;

const NetworkGrants& fuzz_grants() {
  static const Policy kPolicy = [] {
    setenv("FUZZ_SECRET", std::string(kSecret).c_str(), 1);
    return parse_policy(R"(
[network]
allow = ["api.test", "api.test:80", "*.wild.test:8080", "10.0.0.1:80"]
[network.routes.crm]
url = "https://crm.test/api/"
methods = ["GET", "POST"]
headers = { Authorization = "${FUZZ_SECRET}" })");
  }();
  return *kPolicy.network();
}

// Gives our end. The other end can read `bytes`, and then the end.
Fd preloaded(Fd& other_end, std::string_view bytes) {
  FdPair pair = make_socket_pair();
  for (const Fd* end : {&pair.ours, &pair.theirs})
    checked(fcntl(end->get(), F_SETFL, O_NONBLOCK), "fcntl");
  write_all(pair.ours.get(), bytes);
  shutdown(pair.ours.get(), SHUT_WR);
  other_end = std::move(pair.theirs);
  return std::move(pair.ours);
}

std::string all_from(const Fd& socket) {
  std::string all;
  for (std::string more; !(more = read_some(socket.get(), 64 << 10)).empty();) all += more;
  return all;
}

std::string decoded_twice(std::string path) {
  static const RE2 kEscape("(?s)(.*?)%([0-9a-fA-F]{2})", RE2::Latin1);
  for (int round = 0; round < 2; ++round) {
    std::string decoded;
    re2::StringPiece rest(path);
    int byte = 0;
    for (std::string before; RE2::Consume(&rest, kEscape, &before, RE2::Hex(&byte));)
      decoded += before + static_cast<char>(byte);
    path = decoded.append(rest.data(), rest.size());
  }
  return path;
}

void check_route_request(const std::string& head) {
  static const RE2 kLine(R"((?:GET|POST) (?:http://crm\.test)?(/api/[^ ?]*)[^ ]* HTTP/1\.1\r\n)",
                         RE2::Latin1);
  static const RE2 kOverride(R"((?i)\r\n(?:authorization|x.http.method.override): )", RE2::Latin1);
  std::string path;
  re2::StringPiece rest(head);
  require(RE2::Consume(&rest, kLine, &path), "a route gets only its methods, below its path");
  path = decoded_twice(path);
  std::ranges::replace(path, '\\', '/');
  for (const std::string_view segment : split_fields(path, '/')) {
    require(segment.substr(0, segment.find(';')) != "..", "no path leaves its route");
  }
  const std::string own = "\r\nAuthorization: " + std::string(kSecret);
  require(head.ends_with(own), "a route's request has its secret");
  require(!RE2::PartialMatch(head.substr(0, head.size() - own.size()), kOverride),
          "a script sets no header of the route's");
}

void check_what_arrived(const Target& target, const std::string& bytes, bool input_has_secret) {
  static const RE2 kGranted(R"(api\.test:(443|80)|([a-z0-9_-]+\.)+wild\.test:8080|10\.0\.0\.1:80)");
  static const RE2 kHead(
      R"([!-~]+ [^\x00-\x20]+ HTTP/1\.1\r\nHost: [^\r\n]+(\r\n[!-9;-~]+: [^\r\n\x00]*)*)",
      RE2::Latin1);
  const bool is_route = target.route != nullptr;
  require(is_route ? target.origin.text() == "crm.test:443" && target.is_tls
                   : RE2::FullMatch(target.origin.text(), kGranted),
          "only what is granted is dialled");
  require(is_route || input_has_secret || bytes.find(kSecret) == std::string::npos,
          "a secret goes only to its route");
  if (bytes.empty()) return;
  if (bytes.front() == '\x16') {
    require(!is_route && target.named == target.origin, "a route is no tunnel");
    return;
  }
  const std::string head = bytes.substr(0, bytes.find("\r\n\r\n"));
  require(RE2::FullMatch(head, kHead), "an origin gets a request that is well formed");
  if (is_route) check_route_request(head);
}

}  // namespace

void try_proxy(std::string_view bytes, std::size_t variant) {
  const std::string expanded = expand_repeats(bytes).substr(0, kMostScriptBytes);
  std::string_view response = expanded;
  const std::string_view request = take_until(response, "\n---\n");
  static const Event never;
  static const UpstreamProxy kUpstream{{"upstream.test", kHttpPort}};

  std::vector<std::pair<Target, Fd>> dialled;
  const Dial dial = [&](const Target& target, const Socket& /*script*/) {
    Fd gates_end;
    dialled.emplace_back(target, preloaded(gates_end, response));
    const bool is_through = variant == 2 && !target.is_tls && !target.path.empty();
    return OriginConnection{{std::move(gates_end), never.fd()}, is_through ? &kUpstream : nullptr};
  };
  const GrantLimits limits{.requests = 4, .traffic_bytes = variant == 1 ? 400 : kMostTrafficBytes};
  Ledger ledger(limits);
  Fd gates_end;
  const Fd script = preloaded(gates_end, request);
  try {
    converse_as_proxy({std::move(gates_end), never.fd()}, fuzz_grants(), dial, ledger);
  } catch (const NetworkError& error) {
    require(is_safe_for_a_terminal(error.what()), "a cause is fit to print");
  }

  const bool input_has_secret = expanded.find(kSecret.substr(0, 4)) != std::string::npos;
  require(input_has_secret || all_from(script).find(kSecret) == std::string::npos,
          "a script never gets a secret");
  for (const auto& [target, origin] : dialled)
    check_what_arrived(target, all_from(origin), input_has_secret);
  require(dialled.size() <= limits.requests + 1, "the limit on requests holds");
  std::uint64_t traffic = 0;
  for (const NetworkUse& use : ledger.take().uses) {
    traffic += use.bytes_sent + use.bytes_received;
    const std::string text = use.endpoint.host + use.cause;
    require(std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }),
            "a record's hosts and causes are one line of ASCII");
  }
  require(traffic <= limits.traffic_bytes, "the limit on traffic holds");
}

}  // namespace importgate::fuzz
