// Who is asking, and on which terms.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "gate/auth/token_file.h"
#include "gate/base/posix.h"
#include "gate/http/log.h"
#include "gate/terms.h"

namespace importgate::server {

struct Caller {
  // Nothing if the daemon has no tokens.
  std::optional<std::string> token_name;
  Terms terms;
  std::optional<std::uint64_t> concurrency;
  // Identifies the token. Its name does not, since a later token may be given the same name.
  std::string token_sha256;
  // How many tokens share the daemon, this token included.
  std::size_t token_count = 1;
  bool only_scrapes = false;
};

struct TokenSource {
  std::string path;
  // Each throws std::runtime_error.
  std::function<std::string(const std::string& path)> read;
  std::function<Policy(const std::string& name_or_path)> load_policy;
};

// Safe to share between threads.
class Callers {
 public:
  // Throws if the token file, or a policy that the file names, cannot be used.
  Callers(Terms default_terms, std::optional<TokenSource> tokens, Log& log);

  bool has_tokens() const { return tokens_.has_value(); }

  // These two read the token file again if the file has changed.
  // Takes the Authorization header. Throws a Refusal unless the header holds a known token: a
  // bearer's, or if `takes_password`, the password that an HTTP client takes from a URL.
  std::shared_ptr<const Caller> identify(const std::optional<std::string>& authorization,
                                         bool takes_password);
  // An expired token counts. False while the token file is broken, since the token may still be in
  // the mended file.
  bool is_revoked(const std::string& token_sha256);

  void reload();

 private:
  struct Table;
  std::vector<Mount> mounts_of(const TokenEntry& entry) const;
  std::shared_ptr<const Table> load() const;
  // Nothing while the file is broken.
  std::shared_ptr<const Table> current_table();

  // Everyone, if there are no tokens. A token's terms start from these.
  std::shared_ptr<const Caller> default_caller_;
  std::optional<TokenSource> tokens_;
  Log& log_;
  std::mutex mutex_;
  std::string file_state_;
  std::shared_ptr<const Table> table_;
  Clock::time_point next_try_;
};

}  // namespace importgate::server
