// The file that a path names, as Node, TypeScript and bundlers complete it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lint/node/manifests.h"

namespace importgate::lint {

// Whether loading a file of this name runs no code that a scan should have read. `require` takes a
// file of an unknown kind for JavaScript, so it loads fewer kinds as data.
bool is_data_file(std::string_view path, bool is_required);

// Where a package may keep a subpath, which is empty or starts with `/`. Its manifest often names
// only files that are built, so its sources come after those.
std::vector<std::string> entries_of(const Manifest& package, std::string_view subpath);

class ModuleFiles {
 public:
  explicit ModuleFiles(Manifests& manifests) : manifests_(manifests) {}

  // Each gives a path with no symbolic link in it.
  std::optional<std::string> file_at(const std::string& path);
  std::optional<std::string> find(const std::string& path, bool from_typescript);

 private:
  struct Listing {
    std::string real;
    // Whether each is a link, by name.
    std::map<std::string, bool, std::less<>> files;
  };

  const Listing& listing_of(std::string_view folder);
  std::optional<std::string> with_extension(const std::string& path, bool from_typescript);

  Manifests& manifests_;
  std::map<std::string, Listing, std::less<>> listings_;
};

}  // namespace importgate::lint
