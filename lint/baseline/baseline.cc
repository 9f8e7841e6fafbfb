#include "lint/baseline/baseline.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/report/paint.h"
#include "lint/formats/reported_path.h"
#include "lint/read_file.h"
#include "lint/write_file.h"

namespace importgate::lint {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxBaselineBytes = std::size_t{256} << 20;

// Not the same as !is_present(): a folder that cannot be searched may still hold the file.
bool is_missing(const fs::path& path) {
  std::error_code ignored;
  return fs::symlink_status(path, ignored).type() == fs::file_type::not_found;
}

// Nothing is known of an unreadable file, so nothing about it can be accepted. Nor can a
// locked name.
bool can_be_known(const Finding& finding) {
  return finding.decision == Decision::refused && finding.rule != Rule::unreadable &&
         finding.rule != Rule::locked;
}

BaselineKey key_of(const std::string& path, const Finding& finding) {
  return {path, std::string(name_of(finding.rule)), finding.name.value_or("")};
}

std::size_t count_in(const BaselineEntries& entries, const BaselineKey& key) {
  const auto found = entries.find(key);
  return found == entries.end() ? 0 : found->second.count;
}

std::size_t count_beyond(const BaselineEntries& entries, const BaselineEntries& others) {
  std::size_t count = 0;
  for (const auto& [key, entry] : entries) {
    count += entry.count - std::min(entry.count, count_in(others, key));
  }
  return count;
}

}  // namespace

Baseline::Baseline(std::string path) : path_(std::move(path)) {
  if (path_.empty() || path_ == "-") throw std::runtime_error("a baseline needs a file's name");
  folder_ = locate(path_).parent_path();
}

Baseline Baseline::read(const std::string& path) {
  Baseline baseline(path);
  baseline.entries_ = parse_baseline(read_file(path, kMaxBaselineBytes), path);
  return baseline;
}

std::string Baseline::path_beside(const std::string& policy_name) {
  return (fs::path(policy_name).parent_path() / "importgate-baseline.txt").string();
}

std::optional<Baseline> Baseline::beside(const std::string& policy_name) {
  const std::string path = path_beside(policy_name);
  return is_missing(path) ? std::nullopt : std::optional(read(path));
}

Baseline Baseline::read_for_writing(const std::string& path) {
  Baseline empty(path);
  // Said now, rather than after a long scan.
  require_writable(path);
  return is_missing(path) || fs::is_empty(path) ? empty : read(path);
}

std::string Baseline::key_path(const std::string& reported) const {
  return locate(reported).lexically_relative(folder_).generic_string();
}

Baseline::Seen Baseline::seen_in(const Report& report) const {
  Seen seen;
  for (const FileReport& file : report.files) {
    if (is_standard_input(file.path)) continue;
    const std::string path = key_path(file.path);
    seen.scanned[path] = file.verdict != Verdict::invalid;
    for (const Finding& finding : file.findings) {
      if (can_be_known(finding)) ++seen.refusals[key_of(path, finding)].count;
    }
  }
  return seen;
}

bool Baseline::is_gone(const std::string& path) const {
  return is_missing(folder_ / path);
}

std::optional<std::size_t> Baseline::count_now(const BaselineKey& key, const Seen& seen) const {
  if (const std::size_t count = count_in(seen.refusals, key); count > 0) return count;
  const auto file = seen.scanned.find(key.path);
  const bool is_certain = file == seen.scanned.end() ? is_gone(key.path) : file->second;
  return is_certain ? std::optional<std::size_t>(0) : std::nullopt;
}

std::string Baseline::record(const Report& report) {
  const Seen seen = seen_in(report);
  BaselineEntries recorded = seen.refusals;
  std::size_t kept = 0;
  for (const auto& [key, entry] : entries_) {
    if (count_now(key, seen)) continue;
    recorded.emplace(key, entry);
    kept += entry.count;
  }
  write_file(path_, baseline_text(recorded));
  std::string sentence = fmt::format(
      "wrote {} to {}: {} added, {} removed", counted(count_beyond(recorded, {}), "finding"), path_,
      count_beyond(recorded, entries_), count_beyond(entries_, recorded));
  if (kept > 0) sentence += fmt::format(", {} kept for files that were not scanned", kept);
  entries_ = std::move(recorded);
  return sentence;
}

void Baseline::skip_known(FileReport& file, const Seen& seen) const {
  const std::string path = key_path(file.path);
  for (Finding& finding : file.findings) {
    if (!can_be_known(finding)) continue;
    const BaselineKey key = key_of(path, finding);
    const std::size_t known = count_in(entries_, key);
    const std::size_t found = count_in(seen.refusals, key);
    if (found <= known) {
      finding.decision = Decision::skipped;
      finding.help.clear();
      finding.suppression = {Suppression::Source::baseline, "listed in " + path_};
    } else if (known > 0) {
      // Nothing tells which finding is new, so all are shown.
      finding.message += fmt::format(" (this file has {}, and the baseline {})", found, known);
    }
  }
  file.verdict = Verdict::allowed;
  for (const Finding& finding : file.findings) {
    if (finding.decision != Decision::refused) continue;
    const bool is_fault = finding.kind == FindingKind::syntax;
    file.verdict = std::max(file.verdict, is_fault ? Verdict::invalid : Verdict::refused);
  }
}

void Baseline::apply(Report& report) const {
  const Seen seen = seen_in(report);
  for (FileReport& file : report.files) {
    if (file.verdict != Verdict::allowed && !is_standard_input(file.path)) skip_known(file, seen);
  }
  for (const auto& [key, entry] : entries_) {
    const std::optional<std::size_t> count = count_now(key, seen);
    if (!count || *count >= entry.count) continue;
    const std::string what = key.name.empty() ? key.rule : fmt::format("`{}`", key.name);
    const std::string state = seen.scanned.contains(key.path)
                                  ? fmt::format("has {}", counted(*count, "finding"))
                                  : "is gone, with its findings";
    report.notices.push_back(
        {.path = path_,
         .line = entry.line,
         .rule = Rule::stale_baseline,
         .message = fmt::format("{} {} of {}, but the baseline has {}; update it with "
                                "--write-baseline",
                                key.path, state, what, entry.count)});
  }
}

}  // namespace importgate::lint
