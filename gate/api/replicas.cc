#include "gate/api/replicas.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <utility>

#include "gate/api/forwarding.h"
#include "gate/api/waiting_calls.h"
#include "gate/digest.h"
#include "gate/network/authorities.h"
#include "gate/network/dialer.h"
#include "gate/network/http_reader.h"

namespace importgate::server {
namespace {

constexpr std::chrono::seconds kReplicaConnectTime{5};
// A deleted pod's address refuses nothing: it only stays silent.
constexpr std::chrono::seconds kGoneAfter{15};
// No address passes to another owner so soon.
constexpr std::chrono::seconds kProofLasts{1};
constexpr const char* kProofHeader = "Importgate-Replica";

// Nothing is sent while a cell runs, so only probes show that the replica's machine has gone.
void probe_when_silent(int socket) {
  const int yes = 1;
  const int seconds = 5;
  setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &yes, sizeof yes);
  setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &seconds, sizeof seconds);
  setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &seconds, sizeof seconds);
  const int give_up_milliseconds = 120'000;
  setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &give_up_milliseconds, sizeof(int));
}

}  // namespace

Replicas::Replicas(const std::optional<ReplicaOptions>& options, Log& log) : log_(log) {
  if (!options) return;
  own_ = options->address;
  authority_ = options->authority;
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
  for (const std::string& file : {path, authority_.value_or(path)}) {
    if (SSL_CTX_load_verify_file(tls_.get(), file.c_str()) != 1)
      throw std::runtime_error("cannot read the certificates of " + file);
  }
}

void Replicas::add_proof(const HttpHead& request, HttpResponse& response) const {
  if (ids_ && request.was_forwarded && request.nonce)
    response.headers.emplace_back(kProofHeader, ids_->proof_of(own_, *request.nonce));
}

void Replicas::refuse(std::string_view event, const Endpoint& replica, const NetworkError& error) {
  log_.warn(event, fmt::format("{}: {}", replica.text(), error.what()));
  throw Refusal(Refusal::Reason::environment,
                "the replica that this request is for cannot be reached: the log says why");
}

std::optional<Socket> Replicas::connect(const Endpoint& replica, int cancel_fd) {
  std::optional<Socket> socket;
  try {
    socket = connect_to(replica.address().value(), replica.port, Socket({}, cancel_fd),
                        Clock::now() + kReplicaConnectTime);
  } catch (const ConnectionRefused&) {
    return std::nullopt;
  } catch (const NetworkError& error) {
    std::unique_lock lock(mutex_);
    auto& since = contacts_[replica.text()].unreachable_since;
    if (!since) since = Clock::now();
    if (Clock::now() - *since > kGoneAfter) return std::nullopt;
    lock.unlock();
    refuse("replica_unreachable", replica, error);
  }
  {
    const std::lock_guard lock(mutex_);
    contacts_[replica.text()].unreachable_since.reset();
  }
  try {
    if (tls_) socket->start_tls(tls_.get(), {certified_name_});
  } catch (const NetworkError& error) {
    refuse("replica_not_trusted", replica, error);
  }
  return socket;
}

// Another program may have a dead replica's address, and must not get the caller's token.
bool Replicas::is_still_there(const Endpoint& replica, int cancel_fd) try {
  {
    const std::lock_guard lock(mutex_);
    if (Clock::now() < contacts_[replica.text()].proved_until) return true;
  }
  std::optional<Socket> socket = connect(replica, cancel_fd);
  if (!socket) return false;
  const std::string nonce = random_id();
  socket->write(
      fmt::format("HEAD /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
                  "Importgate-Forwarded: 1\r\nImportgate-Nonce: {}\r\n\r\n",
                  nonce));
  const MessageHead answer = HttpReader(*socket).read_response(true);
  const bool is_proved = std::ranges::any_of(answer.fields, [&](const HttpField& field) {
    return field.is(kProofHeader) && field.value == ids_->proof_of(replica, nonce);
  });
  const std::lock_guard lock(mutex_);
  if (is_proved) contacts_[replica.text()].proved_until = Clock::now() + kProofLasts;
  return is_proved;
} catch (const NetworkError& error) {
  refuse("replica_unreachable", replica, error);
}

std::optional<HttpResponse> Replicas::forward(const Route& route, Call& call) {
  const std::string_view id = call.function_call_id.empty()
                                  ? std::string_view(call.session_id)
                                  : WaitingCalls::run_of(call.function_call_id);
  if (!ids_ || id.empty() || call.exchange.head.was_forwarded) return std::nullopt;
  const std::optional<Endpoint> replica = ids_->maker_of(id);
  if (!replica || *replica == own_) return std::nullopt;
  const int cancel_fd = call.exchange.cancel_fd;
  auto socket = is_still_there(*replica, cancel_fd) ? connect(*replica, cancel_fd) : std::nullopt;
  if (!socket) {
    log_.warn("replica_gone", replica->text() + " is no longer a replica");
    return std::nullopt;
  }
  socket->set_deadline();
  probe_when_silent(socket->fd());
  call.forwarded_to = replica->text();
  return forward_over(*socket, route, call);
}

}  // namespace importgate::server
