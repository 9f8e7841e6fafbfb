#include "gate/network/authorities.h"

#include <fcntl.h>
#include <openssl/ssl.h>
#include <re2/re2.h>
#include <unistd.h>

#include <cstdlib>
#include <set>
#include <stdexcept>

#include "analyzer/report/safe_text.h"
#include "gate/base/posix.h"
#include "gate/base/text.h"

namespace importgate {
namespace {

// Decoding them with OpenSSL would take longer than a sandbox's start.
void add_certificates(const std::string& path, std::set<std::string>& certificates) {
  static const RE2 kCertificate(
      R"((-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----))", RE2::Latin1);
  const std::string text = read_small_file(path).value_or("");
  re2::StringPiece rest(text);
  for (std::string one; RE2::FindAndConsume(&rest, kCertificate, &one);) certificates.insert(one);
}

// A wheel's OpenSSL was built for Debian, and other distributions keep the file elsewhere.
const char* system_bundle() {
  for (const char* path : {X509_get_default_cert_file(), "/etc/ssl/certs/ca-certificates.crt",
                           "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}) {
    if (access(path, R_OK) == 0) return path;
  }
  return "";
}

}  // namespace

std::set<std::string> authority_certificates() {
  std::set<std::string> certificates;
  const char* file = std::getenv(X509_get_default_cert_file_env());
  add_certificates(file != nullptr ? file : system_bundle(), certificates);
  if (file != nullptr && *file != '\0' && certificates.empty()) {
    throw std::runtime_error("SSL_CERT_FILE names " + escape_controls(file) +
                             ", from which no PEM certificate can be read");
  }
  static const RE2 kHashedName(R"([0-9a-f]{8}\.[0-9]+)");
  const char* folders = std::getenv(X509_get_default_cert_dir_env());
  for (const auto folder :
       split_fields(folders != nullptr ? folders : X509_get_default_cert_dir(), ':')) {
    for (const std::string& name : list_folder(AT_FDCWD, std::string(folder))) {
      if (RE2::FullMatch(name, kHashedName))
        add_certificates(std::string(folder) + "/" + name, certificates);
    }
  }
  return certificates;
}

std::shared_ptr<SSL_CTX> make_client_context() {
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  if (!context || SSL_CTX_set_default_verify_paths(context.get()) != 1 ||
      SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION) != 1) {
    throw std::runtime_error("TLS cannot be set up");
  }
  const std::string bundle = system_bundle();
  if (std::getenv(X509_get_default_cert_file_env()) == nullptr && !bundle.empty() &&
      bundle != X509_get_default_cert_file()) {
    SSL_CTX_load_verify_file(context.get(), bundle.c_str());
  }
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  // Many servers just close. HTTP's own framing shows a body that was cut.
  SSL_CTX_set_options(context.get(), SSL_OP_IGNORE_UNEXPECTED_EOF);
  return context;
}

}  // namespace importgate
