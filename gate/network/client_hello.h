// Finds the server name (SNI) in the first message of a TLS connection.
#pragma once

#include <openssl/types.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace importgate {

class ClientHello {
 public:
  enum class State { partial, whole, malformed };
  static constexpr char kFirstByte = 0x16;

  ClientHello();
  ClientHello(const ClientHello&) = delete;
  ClientHello& operator=(const ClientHello&) = delete;
  ~ClientHello() = default;

  // Takes the connection's next bytes, however they are cut.
  State add(std::string_view bytes);
  // Once the message is whole. Nothing if it names no server.
  const std::optional<std::string>& server_name() const { return server_name_; }

 private:
  static int inspect(SSL* tls, int* alert, void* unused);

  std::unique_ptr<SSL, void (*)(SSL*)> tls_;
  State state_ = State::partial;
  std::optional<std::string> server_name_;
};

}  // namespace importgate
