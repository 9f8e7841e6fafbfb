// The certificate authorities that the operator trusts: those of SSL_CERT_FILE and SSL_CERT_DIR, by
// default the system's.
#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>

namespace importgate {

// For a sandbox, as PEM. It has only the certificates, although their files may hold keys too.
// Throws std::runtime_error if SSL_CERT_FILE names a file that has none.
std::string authority_bundle();

// For the gate's own connections.
std::shared_ptr<SSL_CTX> make_client_context();

}  // namespace importgate
