#include "gate/network/client_hello.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <new>

namespace importgate {

// OpenSSL plays the server until it has read the message, and is stopped before it answers.
ClientHello::ClientHello() : tls_(nullptr, SSL_free) {
  static SSL_CTX* const kContext = [] {
    SSL_CTX* context = SSL_CTX_new(TLS_server_method());
    if (context == nullptr) throw std::bad_alloc();
    SSL_CTX_set_client_hello_cb(context, inspect, nullptr);
    return context;
  }();
  tls_.reset(SSL_new(kContext));
  if (!tls_) throw std::bad_alloc();
  SSL_set_bio(tls_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_null()));
  SSL_set_app_data(tls_.get(), this);
}

int ClientHello::inspect(SSL* tls, int* /*alert*/, void* /*unused*/) {
  ClientHello& hello = *static_cast<ClientHello*>(SSL_get_app_data(tls));
  const unsigned char* bytes = nullptr;
  std::size_t size = 0;
  hello.state_ = State::whole;
  if (SSL_client_hello_get0_ext(tls, TLSEXT_TYPE_server_name, &bytes, &size) == 1) {
    // The list's length, the kind of its one name, and the name's length.
    constexpr std::size_t kBeforeName = 5;
    const auto length_at = [&](std::size_t at) {
      return std::size_t{bytes[at]} << 8 | bytes[at + 1];
    };
    if (size > kBeforeName && length_at(0) == size - 2 && bytes[2] == TLSEXT_NAMETYPE_host_name &&
        length_at(3) == size - kBeforeName) {
      hello.server_name_.emplace(bytes + kBeforeName, bytes + size);
    } else {
      hello.state_ = State::malformed;
    }
  }
  return SSL_CLIENT_HELLO_RETRY;
}

ClientHello::State ClientHello::add(std::string_view bytes) {
  BIO_write(SSL_get_rbio(tls_.get()), bytes.data(), static_cast<int>(bytes.size()));
  ERR_clear_error();
  const int error = SSL_get_error(tls_.get(), SSL_accept(tls_.get()));
  if (state_ == State::partial && error != SSL_ERROR_WANT_READ) state_ = State::malformed;
  ERR_clear_error();
  return state_;
}

}  // namespace importgate
