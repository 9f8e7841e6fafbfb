#include "gate/auth/callers.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/stat.h>

#include <algorithm>
#include <boost/json/value.hpp>
#include <map>
#include <vector>

#include "gate/auth/token_file.h"
#include "gate/digest.h"
#include "gate/network/host_network.h"
#include "gate/refusal.h"
#include "gate/units.h"

namespace importgate::server {
namespace {

using Reason = Refusal::Reason;

// Differs once the file has been written or replaced.
std::string state_of(const std::string& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0) return "absent";
  return fmt::format("{} {} {}.{}", info.st_ino, info.st_size, info.st_ctim.tv_sec,
                     info.st_ctim.tv_nsec);
}

std::string token_in(const std::string& header, bool takes_password) {
  static const RE2 kBearer(R"((?i)bearer +(\S+))");
  static const RE2 kBasic(R"((?i)basic +(\S+))");
  static const RE2 kUserAndPassword("[^:]*:(.+)", RE2::Latin1);
  std::string token;
  if (RE2::FullMatch(header, kBearer, &token)) return token;
  if (std::string encoded;
      takes_password && RE2::FullMatch(header, kBasic, &encoded) &&
      RE2::FullMatch(decode_base64(encoded).value_or(""), kUserAndPassword, &token)) {
    return token;
  }
  throw Refusal(Reason::permission,
                fmt::format("a token is needed, in the header Authorization: Bearer{}",
                            takes_password ? ", or in the URL as https://NAME:TOKEN@HOST" : ""));
}

}  // namespace

struct Callers::Table {
  std::vector<TokenEntry> entries;
  std::vector<Caller> callers;
};

Callers::Callers(Terms default_terms, std::optional<TokenSource> tokens, Log& log)
    : default_caller_(std::make_shared<const Caller>(Caller{.terms = std::move(default_terms)})),
      tokens_(std::move(tokens)),
      log_(log) {
  require_usable_grants(default_caller_->terms.policy);
  if (!tokens_) return;
  file_state_ = state_of(tokens_->path);
  table_ = load();
}

std::vector<Mount> Callers::mounts_of(const TokenEntry& entry) const {
  std::vector<Mount> mounts = default_caller_->terms.mounts;
  // One token file may serve daemons with different mounts, and a typo must not lock all out.
  for (const std::string& name : entry.mounts) {
    if (std::ranges::count(mounts, name, &Mount::name) > 0) continue;
    log_.warn("unknown_mount",
              fmt::format("the token `{}` lists the mount `{}`, which no --mount names", entry.name,
                          name));
  }
  std::erase_if(mounts, [&](const Mount& mount) {
    return std::ranges::count(entry.mounts, mount.name) == 0;
  });
  return mounts;
}

std::shared_ptr<const Callers::Table> Callers::load() const {
  Table table{parse_token_file(tokens_->read(tokens_->path), tokens_->path)};
  std::map<std::string, DigestedPolicy> policies;
  const auto sharers = std::ranges::count_if(table.entries, [](const TokenEntry& entry) {
    return !entry.only_scrapes && !entry.has_expired();
  });
  for (const TokenEntry& entry : table.entries) {
    Terms terms = default_caller_->terms;
    terms.floor = std::max(terms.floor, entry.floor.value_or(terms.floor));
    try {
      if (entry.policy && !policies.contains(*entry.policy)) {
        policies.emplace(*entry.policy,
                         tokens_->load_policy(locate_policy(*entry.policy, tokens_->path)));
        require_usable_grants(policies.at(*entry.policy));
      }
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(
          fmt::format("the policy of the token `{}`: {}", entry.name, error.what()));
    }
    terms.owner = entry.sha256;
    terms.mounts = mounts_of(entry);
    if (entry.policy) terms.policy = policies.at(*entry.policy);
    table.callers.push_back({entry.name, std::move(terms), entry.concurrency, entry.sha256,
                             std::max<std::size_t>(sharers, 1), entry.only_scrapes});
  }
  return std::make_shared<const Table>(std::move(table));
}

std::shared_ptr<const Callers::Table> Callers::current_table() {
  const std::lock_guard lock(mutex_);
  const std::string state = state_of(tokens_->path);
  const bool has_changed = state != file_state_;
  // The fault may have lain in a policy file, or in the host, and be mended by now.
  if (!has_changed && (table_ || Clock::now() < next_try_)) return table_;
  file_state_ = state;
  next_try_ = Clock::now() + std::chrono::seconds(1);
  try {
    table_ = load();
    log_.info("tokens_loaded", {{"count", table_->entries.size()}});
  } catch (const std::runtime_error& error) {
    // The old table may hold a token that this very edit was to revoke.
    table_.reset();
    if (has_changed) log_.warn("tokens_unusable", error.what());
  }
  return table_;
}

void Callers::reload() {
  if (!tokens_) return;
  {
    const std::lock_guard lock(mutex_);
    file_state_.clear();
  }
  current_table();
}

bool Callers::is_revoked(const std::string& token_sha256) {
  if (!tokens_) return false;
  const auto table = current_table();
  if (!table) return false;
  const auto entry = std::ranges::find(table->entries, token_sha256, &TokenEntry::sha256);
  return entry == table->entries.end() || entry->has_expired();
}

std::shared_ptr<const Caller> Callers::identify(const std::optional<std::string>& authorization,
                                                bool takes_password) {
  if (!tokens_) return default_caller_;
  const std::string token = token_in(authorization.value_or(""), takes_password);
  const auto table = current_table();
  if (!table) {
    throw Refusal(Reason::environment, "the daemon cannot use its token file: its log says why");
  }
  const auto index = find_token(table->entries, token);
  if (!index) throw Refusal(Reason::permission, "this token is unknown here, or was revoked");
  if (const TokenEntry& entry = table->entries[*index]; entry.has_expired()) {
    throw Refusal(Reason::permission, "this token expired at " + format_timestamp(*entry.expires));
  }
  return {table, &table->callers[*index]};
}

}  // namespace importgate::server
