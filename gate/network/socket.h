// Blocking reads and writes on a socket, with or without TLS, that another thread can stop.
#pragma once

#include <openssl/types.h>
#include <poll.h>

#include <memory>
#include <span>
#include <stdexcept>
#include <string_view>

#include "analyzer/network/endpoint.h"
#include "gate/base/posix.h"

namespace importgate {

// The message names a cause, and quotes nothing that was sent or received.
class NetworkError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Something answered that nothing listens there.
class ConnectionRefused : public NetworkError {
 public:
  using NetworkError::NetworkError;
};

// Each call throws NetworkError, or Interrupted once `stop_fd` is readable.
class Socket {
 public:
  // `socket` is non-blocking.
  Socket(Fd socket, int stop_fd) : socket_(std::move(socket)), stop_fd_(stop_fd) {}

  int fd() const { return socket_.get(); }
  int stop_fd() const { return stop_fd_; }
  // For the waits that follow.
  void set_deadline(Clock::time_point deadline = Clock::time_point::max()) { deadline_ = deadline; }
  // A wait fails once this peer has been silent for a while after the script closed its socket.
  void serve_for(const Socket& script) { script_fd_ = script.fd(); }

  // Checks the peer's certificate against the host.
  void start_tls(SSL_CTX* context, const Endpoint& peer);

  // 0 at the end.
  std::size_t read(std::span<char> into);
  void write(std::string_view bytes);
  void end_writing() const;

  void await(short events);
  // Until any of the entries is ready.
  void await(std::span<pollfd> entries);

 private:
  // After a call of OpenSSL that failed: waits until it can be tried again. False at the end.
  bool await_tls(int result);

  Fd socket_;
  int stop_fd_;
  int script_fd_ = -1;
  bool has_script_closed_ = false;
  Clock::time_point deadline_ = Clock::time_point::max();
  std::shared_ptr<SSL> tls_;
};

}  // namespace importgate
