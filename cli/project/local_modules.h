// Where a file sits among packages, and which modules beside it the check itself vouches for.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "analyzer/check.h"
#include "cli/project/source_files.h"

namespace importgate::cli {

class LocalModules {
 public:
  explicit LocalModules(const std::vector<SourceFile>& scanned);

  // The result refers to this object.
  CheckContext context_for(const SourceFile& file);

 private:
  using Names = std::set<std::string, std::less<>>;

  CheckContext python_context(const std::filesystem::path& location);
  CheckContext javascript_context(const std::filesystem::path& location) const;
  // The top-level modules in a folder, all of whose code is scanned.
  const Names& modules_in(const std::filesystem::path& root);
  bool is_scanned_package(const std::filesystem::path& folder) const;

  std::set<std::string> scanned_;
  std::set<std::string> scanned_javascript_;
  std::map<std::string, Names> modules_by_root_;
};

}  // namespace importgate::cli
