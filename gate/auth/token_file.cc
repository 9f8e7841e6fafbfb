#include "gate/auth/token_file.h"

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <stdexcept>

#include "analyzer/policy/document.h"
#include "analyzer/policy/load.h"
#include "analyzer/policy/spelling.h"
#include "gate/digest.h"
#include "gate/mounts/mount.h"
#include "gate/units.h"

namespace importgate {
namespace {

constexpr auto kFileKeys = std::to_array<std::string_view>({"version", "tokens"});
constexpr auto kEntryKeys = std::to_array<std::string_view>(
    {"name", "sha256", "policy", "minimum_isolation", "concurrency", "mounts", "expires", "scope"});

class Reader {
 public:
  explicit Reader(std::string_view path) : path_(path) {}

  std::vector<TokenEntry> entries(const Value& root) const {
    // First, since a later version may have other keys.
    const auto version = std::ranges::find(root.items, "version", &Value::key);
    if (version != root.items.end()) check_version(*version);
    std::vector<TokenEntry> entries;
    for (const Value& member : root.items) {
      if (member.key == "version") continue;
      if (member.key != "tokens") fail_unknown(member, kFileKeys);
      if (member.type != Value::Type::list) fail(member, "start each token with `[[tokens]]`");
      for (const Value& item : member.items) entries.push_back(entry(item));
    }
    reject_repeats(entries, &TokenEntry::name, "name");
    reject_repeats(entries, &TokenEntry::sha256, "sha256");
    return entries;
  }

 private:
  [[noreturn]] void fail(const Value& value, std::string_view cause) const {
    fail_at(path_, value.line, cause);
  }

  [[noreturn]] void fail_unknown(const Value& member,
                                 std::span<const std::string_view> keys) const {
    fail(member,
         fmt::format("unknown key {}; {}", backticked(member.key), suggest(member.key, keys)));
  }

  void check_version(const Value& version) const {
    if (version.type != Value::Type::integer) fail(version, "`version` must be the number 1");
    if (version.text == "1") return;
    fail(version, fmt::format("this importgate reads token files of version 1, not {}; upgrade it",
                              version.text));
  }

  const std::string& text(const Value& member) const {
    if (member.type != Value::Type::string || member.text.empty()) {
      fail(member, fmt::format("`{}` must be a string that is not empty", member.key));
    }
    if (without_tokens(member.text) != member.text) {
      fail(member, fmt::format("`{}` holds a token itself; store only its SHA-256", member.key));
    }
    return member.text;
  }

  std::string digest(const Value& member) const {
    std::string digest = text(member);
    std::ranges::transform(digest, digest.begin(), [](unsigned char c) { return std::tolower(c); });
    if (!is_sha256(digest)) fail(member, "`sha256` must be 64 hexadecimal digits");
    if (digest == sha256("")) fail(member, "`sha256` is the digest of an empty token");
    return digest;
  }

  Isolation floor(const Value& member) const {
    std::vector<std::string_view> names;
    for (const Isolation isolation : kIsolations) {
      if (name_of(isolation) == text(member)) return isolation;
      names.push_back(name_of(isolation));
    }
    fail(member, backticked(member.text) + " is not a tier; " + suggest(member.text, names));
  }

  std::uint64_t concurrency(const Value& member) const {
    if (member.type != Value::Type::integer || std::stoll(member.text) < 1) {
      fail(member, "`concurrency` must be a whole number, 1 or more");
    }
    return std::stoull(member.text);
  }

  std::vector<std::string> mounts(const Value& member) const {
    constexpr std::string_view kShape = R"(`mounts` must be a list of names, such as ["sales"])";
    if (member.type != Value::Type::list) fail(member, kShape);
    std::vector<std::string> names;
    for (const Value& item : member.items) {
      if (item.type != Value::Type::string) fail(member, kShape);
      if (const auto fault = mount_name_fault(item.text)) fail(member, *fault);
      names.push_back(item.text);
    }
    return names;
  }

  std::chrono::sys_seconds expiry(const Value& member) const {
    if (const auto time = parse_timestamp(member.text)) return *time;
    fail(member, R"(`expires` must be a time in UTC, in quotes: "2027-03-01" or )"
                 R"("2027-03-01T12:00:00Z")");
  }

  TokenEntry entry(const Value& table) const {
    if (table.type != Value::Type::table) fail(table, "start each token with `[[tokens]]`");
    TokenEntry entry{.first_line = table.line, .last_line = table.line};
    for (const Value& member : table.items) {
      entry.last_line = std::max(entry.last_line, member.line);
      if (member.key == "name") {
        entry.name = text(member);
        if (const auto fault = token_name_fault(entry.name)) fail(member, *fault);
      } else if (member.key == "sha256") {
        entry.sha256 = digest(member);
      } else if (member.key == "policy") {
        entry.policy = text(member);
      } else if (member.key == "minimum_isolation") {
        entry.floor = floor(member);
      } else if (member.key == "concurrency") {
        entry.concurrency = concurrency(member);
      } else if (member.key == "expires") {
        entry.expires = expiry(member);
      } else if (member.key == "scope") {
        if (text(member) != "metrics") fail(member, R"(the only `scope` is "metrics")");
        entry.only_scrapes = true;
      } else if (member.key == "mounts") {
        entry.mounts = mounts(member);
        for (const Value& item : member.items)
          entry.last_line = std::max(entry.last_line, item.line);
      } else {
        fail_unknown(member, kEntryKeys);
      }
    }
    if (entry.name.empty()) fail(table, "this token has no `name`");
    if (entry.sha256.empty()) fail(table, "this token has no `sha256`");
    return entry;
  }

  void reject_repeats(const std::vector<TokenEntry>& entries, std::string TokenEntry::* field,
                      std::string_view key) const {
    std::map<std::string_view, std::size_t> lines;
    for (const TokenEntry& entry : entries) {
      const auto [earlier, is_new] = lines.emplace(entry.*field, entry.first_line);
      if (is_new) continue;
      fail_at(path_, entry.first_line,
              fmt::format("the token {} has the same `{}` as that at line {}",
                          backticked(entry.name), key, earlier->second));
    }
  }

  std::string_view path_;
};

}  // namespace

std::string make_token() {
  return "igt_" + random_id() + random_id();
}

std::string without_tokens(std::string text) {
  // A message may have cut the token short.
  static const RE2 kToken("igt_[0-9a-f]{16,}");
  RE2::GlobalReplace(&text, kToken, "igt_...");
  return text;
}

std::optional<std::string> token_name_fault(std::string_view name) {
  static const RE2 kName("[A-Za-z0-9][A-Za-z0-9._@-]{0,63}");
  const std::string text(name);
  if (without_tokens(text) != text) return "that is a token, not a token's name";
  if (RE2::FullMatch(text, kName)) return std::nullopt;
  return backticked(name) +
         " cannot name a token: use 1 to 64 ASCII letters, digits and ._@-, starting with a letter "
         "or digit";
}

std::string decode_token_file(std::string_view bytes, const std::string& path) {
  static_assert(kMaxTokenFileBytes <= kMaxPolicyBytes);
  if (bytes.size() > kMaxTokenFileBytes) {
    fail_at(path, 1, fmt::format("a token file may have at most {} bytes", kMaxTokenFileBytes));
  }
  try {
    return decode_policy_text(bytes, path);
  } catch (const PolicyError& error) {
    std::string message = error.what();
    RE2::Replace(&message, "the policy as UTF-8$", "the token file as UTF-8");
    throw std::runtime_error(message);
  }
}

std::vector<TokenEntry> parse_token_file(std::string_view bytes, const std::string& path) try {
  return Reader(path).entries(parse_toml_document(decode_token_file(bytes, path), path));
} catch (const PolicyError& error) {
  throw std::runtime_error(without_tokens(error.what()));
}

std::string locate_policy(const std::string& policy, const std::string& token_file_path) {
  if (is_built_in_policy(policy)) return policy;
  return std::filesystem::path(token_file_path).parent_path() / policy;
}

std::optional<std::size_t> find_token(const std::vector<TokenEntry>& entries,
                                      std::string_view token) {
  const std::string digest = sha256(token);
  // Counted from 1, and gathered without a branch.
  std::size_t found = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const std::string& stored = entries[i].sha256;
    if (stored.size() != digest.size()) continue;
    const bool same = CRYPTO_memcmp(stored.data(), digest.data(), digest.size()) == 0;
    const std::size_t mask = -static_cast<std::size_t>(same);
    found = (found & ~mask) | ((i + 1) & mask);
  }
  if (found == 0) return std::nullopt;
  return found - 1;
}

}  // namespace importgate
