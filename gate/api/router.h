// Finds the route for a method and a path.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "gate/api/call.h"
#include "gate/http/http.h"

namespace importgate::server {

struct Route {
  std::string_view method;
  // `{id}` stands for a session's or a call's id, and `{path}` for a file's path, percent-encoded.
  std::string_view path;
  // Called once the caller is known and the body has been read. May throw a Refusal or Interrupted.
  std::function<Reply(Call&)> handle;
  bool runs_code = false;
  bool needs_token = true;
  // A request that is in hand waits for this one, so this does not count against the token.
  bool continues_a_request = false;
  bool admits_scrapers = false;
  // Set on a route that imitates another service, to give any recorded reply that service's form.
  // Its clients read no events, may have their token in the URL, and wait rather than try again.
  std::function<void(Recorded&)> imitate;

  bool takes(const HttpHead& head) const {
    return head.method == method || (head.method == "HEAD" && method == "GET");
  }
};

struct RouteMatch {
  // A route with the path, which takes the method too if any does. Null if no route has the path.
  const Route* route = nullptr;
  // Of all routes with the path, for the header Allow.
  std::string methods;
  std::string session_id;
  std::string file_path;
  std::string function_call_id;
};

RouteMatch match_route(const std::vector<Route>& routes, const HttpHead& head);

}  // namespace importgate::server
