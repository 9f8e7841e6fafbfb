// Earlier scans, kept in one cached file for each folder of sources, program and policy.
#pragma once

#include <forward_list>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lint/project/cache_folder.h"
#include "lint/project/file_scan.h"
#include "lint/project/scan_codec.h"

namespace importgate::lint {

// Safe to share between threads.
class ScanCache {
 public:
  using Scan = std::function<FileScan(std::string_view bytes)>;

  // Keeps nothing unless `wanted`, or if the files' own project could have written the cache.
  ScanCache(bool wanted, const std::vector<SourceFile>& files, const ProjectPolicy& policy,
            Project project, Findings needed);

  // The cached report if it is still valid, or else the report from `scan`. Called once for each
  // file that has no error. Throws ReadError.
  FileReport report_for(const SourceFile& file, const Scan& scan);
  void finish();

 private:
  // Views of one record.
  struct Entry {
    // Removes the first record from `bytes`. Throws DamagedCache.
    static Entry take(std::string_view& bytes);
    std::string record() const;

    std::string_view name;
    // What else the report depends on: how the file was named, and where the file sits.
    std::string_view context;
    // While the stamp is the same, so is the content. Empty if that cannot be relied on.
    std::string_view stamp;
    std::string_view content_digest;
    std::string_view scan;
  };
  struct Location {
    explicit Location(const SourceFile& file);
    // Ends with a slash.
    std::string folder;
    std::string name;
  };
  // The entries of one folder.
  struct Shard {
    std::mutex mutex;
    std::size_t files_left = 0;
    // Of the cached file. Empty until the shard is loaded.
    std::string name;
    bool changed = false;
    // What the entries are views of: the cached file, and each newer record.
    std::forward_list<std::string> records;
    std::unordered_map<std::string_view, Entry> entries;

    // Throws DamagedCache.
    void add(std::string new_records);
  };

  // Valid until release() is called for the file.
  std::optional<Entry> look_up(Shard& shard, const Location& location);
  void release(Shard& shard, const Location& location, std::string new_record = {});
  std::optional<FileReport> report_if_valid(const Entry& entry, const SourceFile& file);
  std::string context_of(const SourceFile& file);

  const ProjectPolicy& policy_;
  Project project_;
  Findings needed_;
  std::optional<CacheFolder> folder_;
  std::string program_and_policy_;
  std::map<std::string, Shard, std::less<>> shards_;
};

}  // namespace importgate::lint
