// The package.json and tsconfig.json files of a project, each read once.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/policy/document.h"
#include "analyzer/report/report.h"

namespace importgate::lint {

// Paths here are absolute and normal, with `/` between names and none at the end.
std::string joined(std::string_view folder, std::string_view relative);
std::string_view folder_above(std::string_view path);

struct Manifest {
  std::string path;
  Value root;

  std::string_view folder() const { return folder_above(path); }
  // Null if a key on the way is missing.
  const Value* find(std::initializer_list<std::string_view> keys) const;
  // Empty unless the value is a string.
  std::string_view text(std::initializer_list<std::string_view> keys) const;
};

class Manifests {
 public:
  // Null if the file is missing or broken.
  const Manifest* at(const std::string& path);
  // The nearest file of this name in `folder` or above it, as far as `top`.
  const Manifest* nearest(std::string_view name, std::string_view folder, std::string_view top);

  void note_fault(const std::string& path, std::size_t line, std::string message);
  void note_fault(const std::string& path, const std::runtime_error& error);
  // One for each broken file, by path.
  std::vector<FileReport> faults() const;

 private:
  std::map<std::string, std::optional<Manifest>> by_path_;
  std::map<std::string, Finding> faults_;
};

// The strings of a value that may also be a list, or a table of conditions, in any depth.
std::vector<std::string> strings_in(const Value* value);

struct SubpathMatch {
  std::string key;
  // With each `*` filled in.
  std::vector<std::string> targets;
};

// Looks a specifier up in `imports`, `exports` or `paths`, where a key may have one `*`.
std::optional<SubpathMatch> match_subpath(const Value* table, std::string_view specifier);

}  // namespace importgate::lint
