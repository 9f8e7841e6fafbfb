// The tokens that a daemon accepts, each stored as a digest: see docs/reference/tokens.md.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gate/request.h"

namespace importgate {

struct TokenEntry {
  // Safe to log: letters, digits and ._@- only.
  std::string name;
  std::string sha256;
  // A built-in's name, or a path that is absolute or relative to the token file's folder.
  std::optional<std::string> policy;
  std::optional<Isolation> floor;
  std::optional<std::uint64_t> concurrency;
  // By name.
  std::vector<std::string> mounts;
  std::optional<std::chrono::sys_seconds> expires;
  // `scope = "metrics"`.
  bool only_scrapes = false;
  // Of its `[[tokens]]`, and of its last key.
  std::size_t first_line = 0;
  std::size_t last_line = 0;

  bool has_expired() const { return expires && std::chrono::system_clock::now() >= *expires; }
};

inline constexpr std::size_t kMaxTokenFileBytes = std::size_t{1} << 20;

// `igt_` and 256 random bits.
std::string make_token();
// For messages: the text with whatever looks like a token left out.
std::string without_tokens(std::string text);
// Why `name` cannot name a token; nothing for a valid name.
std::optional<std::string> token_name_fault(std::string_view name);

// UTF-8 with '\n' line ends.
std::string decode_token_file(std::string_view bytes, const std::string& path);

// Throws std::runtime_error, naming the place and the cause, and never quoting a token.
std::vector<TokenEntry> parse_token_file(std::string_view bytes, const std::string& path);

// What to give load_policy for an entry's `policy`.
std::string locate_policy(const std::string& policy, const std::string& token_file_path);

// The index of the entry for `token`. Its time does not depend on which, if any, matches.
std::optional<std::size_t> find_token(const std::vector<TokenEntry>& entries,
                                      std::string_view token);

}  // namespace importgate
