#include "gate/http/tls.h"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <stdexcept>
#include <system_error>

#include "analyzer/network/address.h"
#include "analyzer/policy/spelling.h"

namespace importgate::server {
namespace {

[[noreturn]] void reject(std::string_view role, const std::string& path, std::string_view wanted) {
  const unsigned long error = ERR_get_error();
  ERR_clear_error();
  const char* reason = ERR_reason_error_string(error);
  const std::string cause =
      ERR_SYSTEM_ERROR(error)
          ? std::generic_category().message(ERR_GET_REASON(error))
          : fmt::format("it must be {} ({})", wanted, reason != nullptr ? reason : "it is not");
  throw std::runtime_error(
      fmt::format("cannot use {} as the TLS {}: {}", backticked(path), role, cause));
}

}  // namespace

TlsContext load_tls(const TlsFiles& files) {
  ERR_clear_error();
  TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* raw = context.get();
  if (raw == nullptr) throw std::runtime_error("OpenSSL cannot set up TLS");
  SSL_CTX_set_min_proto_version(raw, TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(raw, "ECDHE+AESGCM:ECDHE+CHACHA20");
  SSL_CTX_set_options(raw, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(raw, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
  // A ticket that arrives on an idle connection looks to a client like the connection's end.
  SSL_CTX_set_num_tickets(raw, 0);
  // Otherwise OpenSSL would ask the terminal for an encrypted key's passphrase.
  SSL_CTX_set_default_passwd_cb(raw, [](char*, int, int, void*) { return -1; });

  if (SSL_CTX_use_certificate_chain_file(raw, files.certificate.c_str()) != 1) {
    reject("certificate", files.certificate, "a certificate in PEM");
  }
  if (SSL_CTX_use_PrivateKey_file(raw, files.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(raw) != 1) {
    reject("key", files.key, "the certificate's private key, in PEM, with no passphrase");
  }
  return context;
}

std::string first_certified_name(const std::string& certificate_path) {
  const std::shared_ptr<BIO> file(BIO_new_file(certificate_path.c_str(), "r"), BIO_free);
  const std::shared_ptr<X509> certificate(
      file ? PEM_read_bio_X509(file.get(), nullptr, nullptr, nullptr) : nullptr, X509_free);
  if (!certificate) reject("certificate", certificate_path, "a certificate in PEM");
  const std::shared_ptr<GENERAL_NAMES> names(
      static_cast<GENERAL_NAMES*>(
          X509_get_ext_d2i(certificate.get(), NID_subject_alt_name, nullptr, nullptr)),
      GENERAL_NAMES_free);
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    int type = 0;
    const void* value = GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(names.get(), i), &type);
    if (type != GEN_DNS && type != GEN_IPADD) continue;
    const unsigned char* bytes = ASN1_STRING_get0_data(static_cast<const ASN1_STRING*>(value));
    const int size = ASN1_STRING_length(static_cast<const ASN1_STRING*>(value));
    if (type == GEN_DNS) return {bytes, bytes + size};
    if (size == 4) return IpAddress::from_ipv4(bytes).text();
    IpAddress address;
    std::copy_n(bytes, std::min<std::size_t>(size, address.bytes.size()), address.bytes.begin());
    return address.text();
  }
  throw std::runtime_error(backticked(certificate_path) +
                           " has no subject alternative name, by which replicas know each other");
}

}  // namespace importgate::server
