#include "gate/auth/token_edit.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <boost/json/value.hpp>
#include <stdexcept>
#include <thread>
#include <tuple>

#include "analyzer/policy/spelling.h"
#include "analyzer/report/safe_text.h"
#include "gate/base/text.h"
#include "gate/digest.h"
#include "gate/durable_file.h"
#include "gate/units.h"

namespace importgate {
namespace {

constexpr std::string_view kHeading =
    "# The tokens that `importgate serve --tokens` accepts, each as its SHA-256.\nversion = 1\n";
constexpr auto kLockPatience = std::chrono::seconds(20);

// Whoever held the lock may have replaced the file, so each try opens the path anew.
Fd open_locked(const std::string& path, int flags) {
  const auto deadline = Clock::now() + kLockPatience;
  while (Clock::now() < deadline) {
    Fd file = open_regular_file(path, O_RDWR | flags);
    if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) {
      if (is_at(file, path)) return file;
    } else if (errno != EWOULDBLOCK) {
      throw_errno("cannot lock " + path);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  throw std::runtime_error("cannot lock " + path + ": another process holds it; try again");
}

std::string read_bounded(const Fd& file, const std::string& path) {
  std::string bytes(kMaxTokenFileBytes + 1, '\0');
  std::size_t size = 0;
  // A failed read must not pass for the end, or the rest would be lost.
  while (const auto count = checked(read(file.get(), bytes.data() + size, bytes.size() - size),
                                    "cannot read " + path)) {
    size += count;
  }
  bytes.resize(size);
  return bytes;
}

std::string with_crlf(std::string_view text) {
  std::string bytes;
  for (const char c : text) {
    if (c == '\n') bytes += '\r';
    bytes += c;
  }
  return bytes;
}

bool same_meaning(const TokenEntry& a, const TokenEntry& b) {
  return std::tie(a.name, a.sha256, a.policy, a.floor, a.concurrency, a.mounts, a.expires,
                  a.only_scrapes) == std::tie(b.name, b.sha256, b.policy, b.floor, b.concurrency,
                                              b.mounts, b.expires, b.only_scrapes);
}

class Draft {
 public:
  Draft(const std::string& path, int flags) : path_(path), file_(open_locked(path, flags)) {
    const std::string bytes = read_bounded(file_, path_);
    entries = parse_token_file(bytes, path_);
    text = decode_token_file(bytes, path_);
    crlf_ = bytes.find('\r') != std::string::npos;
  }

  auto find(const std::string& name) { return std::ranges::find(entries, name, &TokenEntry::name); }

  // Text is edited by lines, so the result is parsed and checked before it is saved.
  void save() const {
    const std::string bytes = crlf_ ? with_crlf(text) : text;
    if (bytes.size() > kMaxTokenFileBytes) {
      throw std::runtime_error(fmt::format("{} would pass {} bytes; revoke tokens that are unused",
                                           path_, kMaxTokenFileBytes));
    }
    if (!means_entries(bytes)) {
      throw std::runtime_error(
          fmt::format("cannot edit {} as it is laid out, so it is unchanged; write each token as a "
                      "`[[tokens]]` table with one key a line, or edit it by hand",
                      path_));
    }
    replace_file(file_, bytes, path_);
  }

  std::vector<TokenEntry> entries;
  std::string text;

 private:
  bool means_entries(std::string_view bytes) const try {
    return std::ranges::equal(parse_token_file(bytes, path_), entries, same_meaning);
  } catch (const std::runtime_error&) {
    return false;
  }

  std::string path_;
  Fd file_;
  bool crlf_ = false;
};

// JSON's strings are TOML's too.
std::string string_line(std::string_view key, std::string_view text) {
  return fmt::format("{} = {}\n", key,
                     escape_controls_in_json(canonical_json(boost::json::value(text))));
}

std::string table_of(const TokenEntry& entry) {
  std::string table =
      "[[tokens]]\n" + string_line("name", entry.name) + string_line("sha256", entry.sha256);
  if (entry.policy) table += string_line("policy", *entry.policy);
  if (entry.floor) table += string_line("minimum_isolation", name_of(*entry.floor));
  if (entry.concurrency) table += fmt::format("concurrency = {}\n", *entry.concurrency);
  if (entry.expires) table += string_line("expires", format_timestamp(*entry.expires));
  if (entry.only_scrapes) table += string_line("scope", "metrics");
  if (!entry.mounts.empty()) {
    table +=
        "mounts = " + canonical_json(boost::json::array(entry.mounts.begin(), entry.mounts.end())) +
        "\n";
  }
  return table;
}

bool is_comment(std::string_view line) {
  const std::size_t first = line.find_first_not_of(" \t");
  return first != std::string_view::npos && line[first] == '#';
}

// Comments on lines of their own stay. The empty line that set the table apart goes with it.
std::string without_table(std::string_view text, const TokenEntry& entry) {
  std::string kept;
  std::size_t number = 0;
  for (const std::string_view line : split_fields(text, '\n')) {
    ++number;
    const bool within = number >= entry.first_line && number <= entry.last_line;
    if (within ? !is_comment(line) : number + 1 == entry.first_line && line.empty()) continue;
    kept.append(line) += '\n';
  }
  if (text.ends_with('\n')) kept.pop_back();
  return kept;
}

}  // namespace

void store_token(const std::string& path, const TokenEntry& entry) {
  const std::string table = table_of(entry);
  // Before the file is made.
  parse_token_file(table, "the new token");
  Draft draft(path, O_CREAT);
  if (draft.find(entry.name) != draft.entries.end()) {
    throw std::runtime_error(
        fmt::format("{} already has a token named {}; revoke it, or choose another name", path,
                    backticked(entry.name)));
  }
  if (draft.text.empty()) draft.text = kHeading;
  if (!draft.text.ends_with('\n')) draft.text += '\n';
  draft.text += "\n" + table;
  draft.entries.push_back(entry);
  draft.save();
}

void remove_token(const std::string& path, const std::string& name) {
  Draft draft(path, 0);
  const auto entry = draft.find(name);
  if (entry == draft.entries.end()) {
    throw std::runtime_error(fmt::format("{} has no token named {}; see `importgate token list`",
                                         path, backticked(name)));
  }
  draft.text = without_table(draft.text, *entry);
  draft.entries.erase(entry);
  draft.save();
}

}  // namespace importgate
