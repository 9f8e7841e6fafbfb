// The certificate authorities that the operator trusts: those of SSL_CERT_FILE and SSL_CERT_DIR, by
// default the system's.
#pragma once

#include <openssl/types.h>

#include <memory>
#include <set>
#include <string>

namespace importgate {

// Each as PEM, and without the keys that their files may hold too.
// Throws std::runtime_error if SSL_CERT_FILE names a file that has none.
std::set<std::string> authority_certificates();

// For the gate's own connections.
std::shared_ptr<SSL_CTX> make_client_context();

}  // namespace importgate
