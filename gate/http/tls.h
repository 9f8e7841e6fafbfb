#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>

namespace importgate::server {

struct TlsFiles {
  // Both in PEM. The certificate may be followed by its chain.
  std::string certificate;
  std::string key;
};

using TlsContext = std::shared_ptr<SSL_CTX>;

// Throws, naming the file and the cause.
TlsContext load_tls(const TlsFiles& files);

// The first DNS name or IP address that the certificate is for. Throws if there is none.
std::string first_certified_name(const std::string& certificate_path);

}  // namespace importgate::server
