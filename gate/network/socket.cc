#include "gate/network/socket.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <vector>

#include "gate/base/channel.h"

namespace importgate {
namespace {

// A script that has only finished sending looks the same as one that has gone.
constexpr std::chrono::seconds kSilenceAfterClose{10};

[[noreturn]] void fail_with_errno() {
  throw NetworkError(std::generic_category().message(errno));
}

}  // namespace

void Socket::await(short events) {
  pollfd entry{fd(), events, 0};
  await({&entry, 1});
}

void Socket::await(std::span<pollfd> entries) {
  std::vector<pollfd> all(entries.begin(), entries.end());
  all.push_back({stop_fd_, POLLIN, 0});
  all.push_back({has_script_closed_ ? -1 : script_fd_, POLLRDHUP, 0});
  while (true) {
    const auto end =
        has_script_closed_ ? std::min(deadline_, Clock::now() + kSilenceAfterClose) : deadline_;
    const int wait = end == Clock::time_point::max() ? -1 : milliseconds_until(end);
    const auto ready = checked(TEMP_FAILURE_RETRY(poll(all.data(), all.size(), wait)), "poll");
    if (all[entries.size()].revents != 0) throw Interrupted();
    if (ready == 0) throw NetworkError("no answer came in time");
    if (all.back().revents == 0 || ready > 1) break;
    has_script_closed_ = true;
    all.back().fd = -1;
  }
  std::copy_n(all.begin(), entries.size(), entries.begin());
}

void Socket::start_tls(SSL_CTX* context, const Endpoint& peer) {
  tls_.reset(SSL_new(context), SSL_free);
  SSL* tls = tls_.get();
  const char* host = peer.host.c_str();
  const bool is_set =
      tls != nullptr && SSL_set_fd(tls, fd()) == 1 &&
      (peer.address() ? X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host) == 1
                      : SSL_set1_host(tls, host) == 1 && SSL_set_tlsext_host_name(tls, host) == 1);
  if (!is_set) throw NetworkError("TLS cannot be set up");
  for (int result = 0; (ERR_clear_error(), result = SSL_connect(tls)) != 1;) {
    if (!await_tls(result)) throw NetworkError("the connection was closed during TLS's handshake");
  }
}

bool Socket::await_tls(int result) {
  switch (SSL_get_error(tls_.get(), result)) {
    case SSL_ERROR_WANT_READ:
      await(POLLIN);
      return true;
    case SSL_ERROR_WANT_WRITE:
      await(POLLOUT);
      return true;
    case SSL_ERROR_ZERO_RETURN:
      return false;
    case SSL_ERROR_SYSCALL:
      fail_with_errno();
    default:
      break;
  }
  if (const long verdict = SSL_get_verify_result(tls_.get()); verdict != X509_V_OK) {
    throw NetworkError(std::string("its certificate is not trusted: ") +
                       X509_verify_cert_error_string(verdict) +
                       " (the gate trusts the authorities of its SSL_CERT_FILE)");
  }
  const char* reason = ERR_reason_error_string(ERR_get_error());
  throw NetworkError(std::string("TLS failed: ") + (reason != nullptr ? reason : "no cause given"));
}

std::size_t Socket::read(std::span<char> into) {
  while (tls_) {
    ERR_clear_error();
    std::size_t count = 0;
    if (SSL_read_ex(tls_.get(), into.data(), into.size(), &count) == 1) return count;
    if (!await_tls(0)) return 0;
  }
  while (true) {
    const ssize_t count = recv(fd(), into.data(), into.size(), 0);
    if (count >= 0) return count;
    if (!would_block(count)) fail_with_errno();
    await(POLLIN);
  }
}

void Socket::write(std::string_view bytes) {
  while (tls_ && !bytes.empty()) {
    ERR_clear_error();
    std::size_t count = 0;
    if (SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &count) == 1) return;
    if (!await_tls(0)) throw NetworkError("the connection was closed");
  }
  while (!bytes.empty()) {
    const ssize_t count = send(fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && !would_block(count)) fail_with_errno();
    count < 0 ? await(POLLOUT) : bytes.remove_prefix(count);
  }
}

void Socket::end_writing() const {
  shutdown(fd(), SHUT_WR);
}

}  // namespace importgate
