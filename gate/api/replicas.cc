#include "gate/api/replicas.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <chrono>
#include <stdexcept>
#include <utility>

#include "gate/api/forwarding.h"
#include "gate/api/waiting_calls.h"
#include "gate/digest.h"
#include "gate/network/authorities.h"
#include "gate/network/dialer.h"

namespace importgate::server {
namespace {

constexpr std::chrono::seconds kReplicaConnectTime{5};

// Nothing is sent while a cell runs, so only probes show that the replica's machine has gone.
void probe_when_silent(int socket) {
  const int yes = 1;
  const int seconds = 5;
  setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &yes, sizeof yes);
  setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &seconds, sizeof seconds);
  setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &seconds, sizeof seconds);
}

}  // namespace

Replicas::Replicas(const std::optional<ReplicaOptions>& options, Log& log) : log_(log) {
  if (!options) return;
  own_ = options->address;
  ids_.emplace(options->key, own_);
}

std::string Replicas::new_id() {
  return ids_ ? ids_->make() : random_id();
}

void Replicas::expect_certificate(const std::string& path) {
  if (!ids_) return;
  if (!tls_) {
    certified_name_ = first_certified_name(path);
    tls_ = make_client_context();
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(tls_.get()), X509_V_FLAG_PARTIAL_CHAIN);
  }
  if (SSL_CTX_load_verify_file(tls_.get(), path.c_str()) != 1)
    throw std::runtime_error("cannot read the certificates of " + path);
}

std::optional<Socket> Replicas::connect(const Endpoint& replica, int cancel_fd) {
  std::optional<Socket> socket;
  try {
    socket = connect_to(replica.address().value(), replica.port, Socket({}, cancel_fd),
                        Clock::now() + kReplicaConnectTime);
  } catch (const NetworkError& error) {
    log_.warn("replica_unreachable", fmt::format("{}: {}", replica.text(), error.what()));
    return std::nullopt;
  }
  try {
    if (tls_) socket->start_tls(tls_.get(), {certified_name_});
  } catch (const NetworkError& error) {
    log_.warn("replica_not_trusted", fmt::format("{}: {}", replica.text(), error.what()));
    throw Refusal(
        Refusal::Reason::environment,
        "the replica that this request is for cannot be reached under TLS: the log says why");
  }
  socket->set_deadline();
  probe_when_silent(socket->fd());
  return socket;
}

std::optional<HttpResponse> Replicas::forward(const Route& route, Call& call) {
  const std::string_view id = call.function_call_id.empty()
                                  ? std::string_view(call.session_id)
                                  : WaitingCalls::run_of(call.function_call_id);
  if (!ids_ || id.empty() || call.exchange.head.was_forwarded) return std::nullopt;
  const std::optional<Endpoint> replica = ids_->maker_of(id);
  if (!replica || *replica == own_) return std::nullopt;
  std::optional<Socket> socket = connect(*replica, call.exchange.cancel_fd);
  if (!socket) return std::nullopt;
  call.forwarded_to = replica->text();
  return forward_over(*socket, route, call);
}

}  // namespace importgate::server
