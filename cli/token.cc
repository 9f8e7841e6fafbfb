// importgate token
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <memory>

#include "analyzer/policy/spelling.h"
#include "analyzer/report/safe_text.h"
#include "cli/command.h"
#include "cli/gate_options.h"
#include "cli/output.h"
#include "cli/policy_options.h"
#include "gate/auth/token_edit.h"
#include "gate/digest.h"
#include "gate/mounts/mount.h"
#include "gate/units.h"
#include "lint/read_file.h"

namespace importgate::cli {
namespace {

namespace fs = std::filesystem;

struct TokenOptions {
  std::string file;
  std::string name;
  std::optional<std::string> policy;
  std::optional<std::string> floor;
  std::optional<std::string> concurrency;
  std::vector<std::string> mounts;
  std::optional<std::string> expires;
  std::string scope;
};

// The user's path starts at the working folder, and the stored path at the token file's folder.
std::string stored_policy(const std::string& policy, const fs::path& token_file) {
  lint::load_chosen_policy({.policy = policy});
  if (is_built_in_policy(policy)) return policy;
  if (!fs::is_regular_file(policy)) {
    throw std::runtime_error("--policy: " + backticked(policy) + " is not a file that will last");
  }
  fs::path path = policy;
  if (path.is_relative()) {
    path = fs::canonical(fs::absolute(path).parent_path()) / path.filename();
    // A linked token file is in two folders, and the daemon may be given either.
    if (!fs::is_symlink(token_file)) {
      path = path.lexically_proximate(fs::weakly_canonical(fs::absolute(token_file).parent_path()));
    }
  }
  if (to_valid_utf8(path.native()) != path.native()) {
    throw std::runtime_error("--policy: the path " + backticked(path.native()) + " is not UTF-8");
  }
  return is_built_in_policy(path.native()) ? "." / path : path;
}

std::uint64_t parse_concurrency(const std::string& text) {
  const std::optional<std::uint64_t> count = parse_count(text);
  if (count && *count > 0) return *count;
  throw std::runtime_error("--concurrency: " + backticked(text) +
                           " is not a whole number, 1 or more");
}

std::chrono::sys_seconds parse_expiry(const std::string& text) {
  namespace chrono = std::chrono;
  const auto now = chrono::floor<chrono::seconds>(chrono::system_clock::now());
  std::optional<chrono::sys_seconds> time = parse_timestamp(text);
  if ((text.ends_with('d') || text.ends_with('h')) && text.size() <= 5) {
    if (const auto count = parse_count(text.substr(0, text.size() - 1)))
      time = now + chrono::hours(*count * (text.ends_with('d') ? 24 : 1));
  }
  if (!time) {
    throw std::runtime_error("--expires: " + backticked(text) +
                             " is not a span such as 90d or 12h, or a time in UTC such as "
                             "2027-03-01 or 2027-03-01T12:00:00Z");
  }
  if (*time <= now) throw std::runtime_error("--expires: " + backticked(text) + " has passed");
  return *time;
}

std::string remarks_on(const TokenEntry& entry) {
  std::string remarks;
  if (!entry.mounts.empty())
    remarks += fmt::format("  (mounts: {})", fmt::join(entry.mounts, ", "));
  if (entry.only_scrapes) remarks += "  (scope: metrics)";
  if (entry.expires) {
    remarks += fmt::format("  ({}: {})", entry.has_expired() ? "expired" : "expires",
                           format_timestamp(*entry.expires));
  }
  return remarks;
}

void require_name(const std::string& name) {
  if (const auto fault = token_name_fault(name)) throw std::runtime_error(*fault);
}

void create(const TokenOptions& options) {
  require_name(options.name);
  const std::string token = make_token();
  TokenEntry entry{.name = options.name, .sha256 = sha256(token)};
  if (options.policy) entry.policy = stored_policy(*options.policy, options.file);
  if (options.floor) entry.floor = parse_isolation(*options.floor);
  if (options.concurrency) entry.concurrency = parse_concurrency(*options.concurrency);
  for (const std::string& name : options.mounts) {
    if (const auto fault = mount_name_fault(name)) throw std::runtime_error("--mount: " + *fault);
  }
  entry.mounts = options.mounts;
  if (options.expires) entry.expires = parse_expiry(*options.expires);
  entry.only_scrapes = !options.scope.empty();
  store_token(options.file, entry);
  try {
    write_stdout(token + "\n");
  } catch (const std::exception&) {
    // Nobody has the token, so its name should be free for the next try.
    remove_token(options.file, options.name);
    throw;
  }
}

void revoke(const TokenOptions& options) {
  require_name(options.name);
  remove_token(options.file, options.name);
}

void list(const TokenOptions& options) {
  const std::vector<TokenEntry> entries =
      parse_token_file(lint::read_file(options.file, kMaxTokenFileBytes), options.file);
  std::size_t width = std::string_view("NAME").size();
  for (const TokenEntry& entry : entries) width = std::max(width, entry.name.size());
  const auto row = [&](std::string_view name, std::string_view floor, std::string_view concurrency,
                       std::string_view policy) {
    return fmt::format("{:<{}}  {:<13}  {:<11}  {}\n", name, width, floor, concurrency, policy);
  };
  std::string table = row("NAME", "MIN-ISOLATION", "CONCURRENCY", "POLICY");
  for (const TokenEntry& entry : entries) {
    table += row(entry.name, entry.floor ? name_of(*entry.floor) : "-",
                 entry.concurrency ? std::to_string(*entry.concurrency) : "-",
                 escape_controls(entry.policy.value_or("-")) + remarks_on(entry));
  }
  write_stdout(table);
}

[[noreturn]] void fail_without_action(const std::vector<std::string>& words) {
  constexpr auto kActions = std::to_array<std::string_view>({"create", "list", "revoke"});
  throw std::runtime_error("`token` takes an action first; " +
                           suggest(words.empty() ? "" : words.front(), kActions));
}

}  // namespace

Command add_token(Parser program) {
  const auto options = std::make_shared<TokenOptions>();
  Parser parser = program.add_command("token", "Create, list and revoke the daemon's tokens");
  const auto add_action = [&](const char* name, const char* help) {
    Parser action = parser.add_command(name, help);
    action.add_option("--tokens", options->file, "The token file").type_name("FILE").required();
    return action;
  };

  Parser creator = add_action("create", "Add a token, and print it this once");
  creator.add_option("NAME", options->name, "Its name in records and logs").required();
  creator.add_option("--policy", options->policy, "Its policy, in place of the daemon's")
      .type_name("NAME|FILE");
  creator
      .add_option("--min-isolation", options->floor,
                  "Its minimum isolation: container, kernel or vm")
      .type_name("TIER");
  creator.add_option("--concurrency", options->concurrency, "Its most requests at one time")
      .type_name("COUNT");
  creator.add_option("--mount", options->mounts, "One of the daemon's mounts that it may read")
      .type_name("NAME")
      .one_value_each_time();
  creator
      .add_verbatim_option("--expires", options->expires,
                           "After 90d or 12h, or at a date or time in UTC")
      .type_name("WHEN");
  creator.add_option("--scope", options->scope, "Let it read /metrics, and nothing else")
      .one_of({"metrics"});
  const Parser lister = add_action("list", "Show each token's name and settings");
  add_action("revoke", "Remove a token").add_option("NAME", options->name, "Its name").required();
  // So that a mistyped action reaches `fail_without_action`. Last, or the actions would inherit it.
  parser.allow_extra_words();

  const auto execute = [=] {
    if (!std::ranges::any_of(parser.commands(), &Parser::was_chosen) ||
        !parser.extra_words().empty()) {
      fail_without_action(parser.extra_words());
    }
    // A file size limit then fails the write, which is tidied up and reported.
    std::signal(SIGXFSZ, SIG_IGN);
    const auto action = creator.was_chosen() ? create : lister.was_chosen() ? list : revoke;
    action(*options);
    return 0;
  };
  return {parser, execute, 2};
}

}  // namespace importgate::cli
