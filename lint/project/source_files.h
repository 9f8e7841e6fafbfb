// Turns the paths on the command line into the files to scan.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/report/language_name.h"
#include "lint/project/folder_filter.h"

namespace importgate::lint {

struct SourceFile {
  // As the file is opened and reported; "-" for standard input.
  std::string path;
  // Absolute, with no symbolic link among its folders; empty for standard input.
  std::filesystem::path location;
  // Set for a folder that could not be listed.
  std::string error;
  Language language = Language::python;
  bool is_notebook = false;
  // As in CheckContext.
  std::string dialect;
};

struct SourceFiles {
  // Each once: in the order named, and by name within a folder.
  std::vector<SourceFile> files;
  std::vector<Notice> notices;
  // As in a Report.
  std::size_t unscanned_sources = 0;
};

// Throws if a named path is missing.
SourceFiles find_source_files(const std::vector<std::string>& paths,
                              std::optional<NamedLanguage> language, FilterSettings& settings);

}  // namespace importgate::lint
