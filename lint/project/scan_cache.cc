#include "lint/project/scan_cache.h"

#include <algorithm>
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
  constexpr auto kSeparator = static_cast<char>(fs::path::preferred_separator);
  const std::size_t length = std::max(folder.rfind('/') + 1, folder.rfind(kSeparator) + 1);
  name = folder.substr(length);
  folder.resize(length);
}

ScanCache::Entry ScanCache::Entry::take(std::string_view& bytes) {
  return {take_field(bytes), take_field(bytes), take_field(bytes), take_field(bytes),
          take_field(bytes)};
}

std::string ScanCache::Entry::record() const {
  std::string bytes;
  for (const std::string_view field : {name, context, stamp, content_digest, scan})
    append_field(bytes, field);
  return bytes;
}

void ScanCache::Shard::add(std::string new_records) {
  for (std::string_view rest = records.emplace_front(std::move(new_records)); !rest.empty();) {
    const Entry entry = Entry::take(rest);
    entries[entry.name] = entry;
  }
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
  context.reserve(256);
  append_field(context, file.path);
  append_field(context, name_of(file.language));
  const PackageName name = project_.modules.package_of(file);
  append_field(context, name.package);
  append_field(context, name.enclosing);
  append_field(context, policy_.path_in_policy(file.location).value_or(""));
  append_field(context, file.dialect);
  append_field(context, policy_.nested_digest_at(file.location));
  return context;
}

std::optional<ScanCache::Entry> ScanCache::look_up(Shard& shard, const Location& location) {
  const std::scoped_lock lock(shard.mutex);
  if (shard.name.empty() && folder_) {
    shard.name = sha256(program_and_policy_ + location.folder);
    try {
      shard.add(folder_->load(shard.name));
    } catch (const DamagedCache&) {
      shard.entries.clear();
    }
  }
  const auto found = shard.entries.find(location.name);
  return found == shard.entries.end() ? std::nullopt : std::optional(found->second);
}

// A shard is stored and freed when its folder's last file is released.
void ScanCache::release(Shard& shard, const Location& location, std::string new_record) {
  const std::scoped_lock lock(shard.mutex);
  if (!new_record.empty()) {
    shard.changed = true;
    shard.add(std::move(new_record));
  }
  if (--shard.files_left > 0) return;
  std::string bytes;
  for (const auto& [name, entry] : shard.entries) {
    if (shard.changed && platform::is_present(location.folder + std::string(name))) {
      bytes += entry.record();
    }
  }
  shard.entries.clear();
  shard.records.clear();
  if (shard.changed && folder_) folder_->store(shard.name, bytes);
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
    release(shard, location);
    return scan(read_source(file)).report;
  }

  const std::optional<Entry> old = look_up(shard, location);
  const std::string context = context_of(file);
  const std::string stamp = reliable_stamp(*status);
  std::optional<FileReport> report;
  if (old && old->context == context) report = report_if_valid(*old, file);
  if (old && report && !stamp.empty() && old->stamp == stamp) {
    release(shard, location);
    return std::move(*report);
  }

  std::string bytes;
  try {
    bytes = read_source(file);
  } catch (const ReadError&) {
    release(shard, location);
    throw;
  }
  const std::string digest = sha256(bytes);
  std::string record;
  if (!old || !report || old->content_digest != digest) {
    FileScan fresh = scan(bytes);
    record = Entry{location.name, context, stamp, digest, encode_scan(fresh)}.record();
    report = std::move(fresh.report);
  } else if (old->stamp != stamp) {
    record = Entry{location.name, context, stamp, digest, old->scan}.record();
  }
  release(shard, location, std::move(record));
  return std::move(*report);
}

void ScanCache::finish() {
  if (folder_) folder_->prune();
}

}  // namespace importgate::lint
