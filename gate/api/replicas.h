// Passes a request for a session or a call to the replica that has it, so that a load balancer may
// send any request anywhere.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "gate/api/call.h"
#include "gate/api/options.h"
#include "gate/api/replica_ids.h"
#include "gate/api/router.h"
#include "gate/http/log.h"
#include "gate/http/tls.h"
#include "gate/network/socket.h"

namespace importgate::server {

// Safe to share between threads.
class Replicas {
 public:
  // With no options, this daemon is alone.
  Replicas(const std::optional<ReplicaOptions>& options, Log& log);

  // For a session, or for a run's calls.
  std::string new_id();

  // Before the first request, and whenever the certificate changes. Another replica must show a
  // certificate with the first one's name, which one of these files, the replicas' own authority or
  // the system vouches for.
  void expect_certificate(const std::string& path);

  // For the answer of /healthz, by which another replica knows this one.
  void add_proof(const HttpHead& request, HttpResponse& response) const;

  // Nothing if this daemon is to answer, as it does for a replica that has gone.
  std::optional<HttpResponse> forward(const Route& route, Call& call);

 private:
  struct Contact {
    Clock::time_point proved_until;
    std::optional<Clock::time_point> unreachable_since;
  };

  // These two give nothing, or false, if the replica has gone. They throw a Refusal if it may not
  // have.
  std::optional<Socket> connect(const Endpoint& replica, int cancel_fd);
  bool is_still_there(const Endpoint& replica, int cancel_fd);
  [[noreturn]] void refuse(std::string_view event, const Endpoint& replica,
                           const NetworkError& error);

  Log& log_;
  std::optional<std::string> authority_;
  Endpoint own_;
  std::optional<ReplicaIds> ids_;
  TlsContext tls_;
  std::string certified_name_;
  std::mutex mutex_;
  // By address. Only replicas' own ids add any.
  std::map<std::string, Contact> contacts_;
};

}  // namespace importgate::server
