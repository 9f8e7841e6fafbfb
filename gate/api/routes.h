// The routes of docs/openapi.yaml, a file for each group.
#pragma once

#include <vector>

#include "gate/api/router.h"

namespace importgate::server {

struct Services;

// /healthz, /metrics and /v1/describe
void add_status_routes(std::vector<Route>& routes, Services& services);
// /v1/check, /v1/runs, /v1/batches and /run_code
void add_run_routes(std::vector<Route>& routes, Services& services);
// /v1/calls
void add_call_routes(std::vector<Route>& routes, Services& services);
// A session's files
void add_file_routes(std::vector<Route>& routes, Services& services);
// The rest of /v1/sessions
void add_session_routes(std::vector<Route>& routes, Services& services);

inline std::vector<Route> all_routes(Services& services) {
  std::vector<Route> routes;
  add_status_routes(routes, services);
  add_run_routes(routes, services);
  add_call_routes(routes, services);
  add_session_routes(routes, services);
  add_file_routes(routes, services);
  return routes;
}

// For `Route::handle`.
inline auto handler(Reply (*handle)(Services&, Call&), Services& services) {
  return [handle, &services](Call& call) { return handle(services, call); };
}

}  // namespace importgate::server
