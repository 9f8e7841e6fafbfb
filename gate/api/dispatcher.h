// What every request goes through: route -> identify -> read -> handle -> record -> log
#pragma once

#include <utility>
#include <vector>

#include "gate/api/call.h"
#include "gate/api/router.h"
#include "gate/http/http.h"

namespace importgate::server {

struct Services;

// Safe to share between threads.
class Dispatcher {
 public:
  Dispatcher(Services& services, std::vector<Route> routes)
      : services_(services), routes_(std::move(routes)) {}

  // Whatever a route throws becomes an answer with a record.
  HttpResponse answer(const HttpExchange& exchange);

 private:
  Reply dispatch(const Route* route, Call& call);
  void identify(const Route* route, Call& call);
  void read_body(const Route& route, Call& call);
  Recorded reply_to_exception(const Call& call);
  HttpResponse seal(Call& call, Recorded& reply);
  void log_answer(const Call& call, int status, const Recorded* reply);

  Services& services_;
  std::vector<Route> routes_;
};

}  // namespace importgate::server
