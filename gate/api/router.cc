#include "gate/api/router.h"

#include <re2/re2.h>

namespace importgate::server {

RouteMatch match_route(const std::vector<Route>& routes, const HttpHead& head) {
  static const RE2 kSessionPath("/v1/sessions/([0-9a-f]{56}|[0-9a-f]{32})(.*)");
  // The whole path goes into records and logs.
  static const RE2 kFilePath("/files/([!-~]+)");
  static const RE2 kCallPath("/v1/calls/((?:[0-9a-f]{64}|[0-9a-f]{40})-[0-9]{1,9})");
  RouteMatch match;
  if (head.path.find('{') != std::string::npos) return match;
  std::string path = head.path;
  if (std::string rest; RE2::FullMatch(head.path, kSessionPath, &match.session_id, &rest)) {
    path = "/v1/sessions/{id}" +
           (RE2::FullMatch(rest, kFilePath, &match.file_path) ? "/files/{path}" : rest);
  } else if (RE2::FullMatch(head.path, kCallPath, &match.function_call_id)) {
    path = "/v1/calls/{id}";
  }
  for (const Route& route : routes) {
    if (route.path != path) continue;
    if (match.route == nullptr || route.takes(head)) match.route = &route;
    match.methods += (match.methods.empty() ? "" : ", ") + std::string(route.method);
  }
  return match;
}

}  // namespace importgate::server
