#include "lint/project/scan_cache.h"

#include <stdexcept>
#include <system_error>
#include <utility>

#include "lint/digest.h"
#include "lint/platform.h"
#include "lint/project/cache_encoding.h"
#include "lint/project/paths.h"
#include "lint/read_file.h"

namespace importgate::lint {

namespace fs = std::filesystem;

ScanCache::Location::Location(const SourceFile& file) : folder(file.location.string()) {
  constexpr std::array kSeparators{'/', static_cast<char>(fs::path::preferred_separator)};
  const std::size_t length =
      folder.find_last_of(kSeparators.data(), folder.size(), kSeparators.size()) + 1;
  name = folder.substr(length);
  folder.resize(length);
}

ScanCache::ScanCache(bool wanted, const std::vector<SourceFile>& files, const ProjectPolicy& policy,
                     Project project, Findings needed)
    : policy_(policy), project_(project), needed_(needed) {
  const std::optional<std::string> sources = policy.sources();
  const std::optional<fs::path> location = wanted && sources ? cache_location() : std::nullopt;
  const std::string program = location ? program_stamp() : "";
  if (program.empty()) return;
  std::error_code error;
  const fs::path real = fs::weakly_canonical(*location, error);
  if (error) return;

  for (const SourceFile& file : files) {
    if (file.location.empty() || !file.error.empty()) continue;
    if (shards_[Location(file).folder].files_left++ > 0) continue;
    // As when CI sets HOME to the checkout.
    const fs::path top = project.modules.top_of(file);
    if (path_within(top, real) || path_within(top, location->lexically_normal())) return;
  }
  if (shards_.empty()) return;
  if (!folder_.emplace(real).is_usable()) folder_.reset();
  program_and_policy_ = sha256(program + *sources);
}

std::string ScanCache::context_of(const SourceFile& file) {
  std::string context;
  append_field(context, file.path);
  append_field(context, name_of(file.language));
  append_field(context, project_.modules.package_of(file));
  append_field(context, policy_.path_in_policy(file.location).value_or(""));
  append_field(context, file.dialect);
  append_field(context, policy_.nested_digest_at(file.location));
  return context;
}

const ScanCache::Entry* ScanCache::look_up(Shard& shard, const Location& location) {
  const std::scoped_lock lock(shard.mutex);
  if (shard.name.empty() && folder_) {
    shard.name = sha256(program_and_policy_ + location.folder);
    const std::string bytes = folder_->load(shard.name);
    try {
      for (std::string_view rest = bytes; !rest.empty();) {
        Entry entry;
        for (std::string* field : Entry::fields(entry)) *field = take_field(rest);
        Entry& slot = shard.entries[entry.name];
        slot = std::move(entry);
      }
    } catch (const DamagedCache&) {
      shard.entries.clear();
    }
  }
  const auto found = shard.entries.find(location.name);
  return found == shard.entries.end() ? nullptr : &found->second;
}

// A shard is stored and freed when its folder's last file is released.
void ScanCache::release(Shard& shard, const Location& location, std::optional<Entry> changed) {
  const std::scoped_lock lock(shard.mutex);
  if (changed) {
    shard.changed = true;
    Entry& slot = shard.entries[changed->name];
    slot = std::move(*changed);
  }
  if (--shard.files_left > 0) return;
  if (shard.changed && folder_) {
    std::string bytes;
    for (const auto& [name, entry] : shard.entries) {
      if (!platform::is_present(location.folder + name)) continue;
      for (const std::string* field : Entry::fields(entry)) append_field(bytes, *field);
    }
    folder_->store(shard.name, bytes);
  }
  shard.entries.clear();
}

std::optional<FileReport> ScanCache::report_if_valid(const Entry& entry, const SourceFile& file) {
  FileScan scan;
  try {
    scan = decode_scan(entry.scan, needed_);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
  if (!project_.modules.still_answers(file, scan.answers)) return std::nullopt;
  for (const auto& [specifier, is_required, resolution] : scan.resolutions) {
    if (project_.resolver.resolve(file, specifier, is_required).resolution != resolution) {
      return std::nullopt;
    }
  }
  return std::move(scan.report);
}

FileReport ScanCache::report_for(const SourceFile& file, const Scan& scan) {
  if (!folder_ || file.location.empty()) return scan(read_source(file)).report;
  const Location location(file);
  Shard& shard = shards_.find(location.folder)->second;
  std::error_code ignored;
  const std::optional<platform::FileStatus> status = platform::status_of(file.path, ignored);
  if (!status || status->kind != platform::FileKind::regular) {
    release(shard, location, std::nullopt);
    return scan(read_source(file)).report;
  }

  const Entry* const old = look_up(shard, location);
  const std::string context = context_of(file);
  const std::string stamp = reliable_stamp(*status);
  std::optional<FileReport> report;
  if (old != nullptr && old->context == context) report = report_if_valid(*old, file);
  if (report && !stamp.empty() && old->stamp == stamp) {
    release(shard, location, std::nullopt);
    return std::move(*report);
  }

  std::string bytes;
  try {
    bytes = read_source(file);
  } catch (const ReadError&) {
    release(shard, location, std::nullopt);
    throw;
  }
  Entry entry = old != nullptr ? *old : Entry{location.name};
  const std::string digest = sha256(bytes);
  bool changed = entry.stamp != stamp;
  if (!report || entry.content_digest != digest) {
    FileScan fresh = scan(bytes);
    entry = {entry.name, context, stamp, digest, encode_scan(fresh)};
    report = std::move(fresh.report);
    changed = true;
  }
  entry.stamp = stamp;
  release(shard, location, changed ? std::optional(std::move(entry)) : std::nullopt);
  return std::move(*report);
}

void ScanCache::finish() {
  if (folder_) folder_->prune();
}

}  // namespace importgate::lint
