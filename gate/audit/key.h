// Ed25519 keys, from PEM files.
#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_pkey_st;

namespace importgate {

// Cheap to copy, and safe to share between threads.
class Key {
 public:
  // These throw std::runtime_error, naming the remedy. They never ask for a passphrase.
  static Key load_private(const std::string& path);
  static Key load_public(const std::string& path);

  // The SHA-256 of the public key in DER.
  const std::string& fingerprint() const { return fingerprint_; }

  // Signatures are in base64.
  std::string sign(std::string_view message) const;
  bool signed_this(std::string_view message, std::string_view signature) const;

 private:
  Key(std::shared_ptr<evp_pkey_st> key, const std::string& path);

  std::shared_ptr<evp_pkey_st> key_;
  std::string fingerprint_;
};

}  // namespace importgate
