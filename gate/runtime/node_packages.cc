#include "gate/runtime/node_packages.h"

#include <fcntl.h>

#include <algorithm>
#include <boost/json/parse.hpp>

#include "analyzer/report/safe_text.h"
#include "gate/base/posix.h"

namespace importgate {

namespace fs = std::filesystem;

// A folder of another name is not taken, since a project or a home would show scripts its secrets.
std::optional<fs::path> find_node_modules(const std::string& folder) {
  std::error_code error;
  fs::path path = fs::absolute(folder, error).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  if (path.filename() != "node_modules") path /= "node_modules";
  return fs::is_directory(path, error) ? std::optional(path) : std::nullopt;
}

std::vector<Package> list_node_packages(const std::string& node_modules) {
  std::vector<Package> packages;
  const Fd folder = open_at(AT_FDCWD, node_modules, O_PATH);
  std::vector<std::string> names = list_folder(folder.get(), ".");
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string name = names[i];
    if (name.starts_with('@') && name.find('/') == std::string::npos) {
      for (const std::string& inner : list_folder(folder.get(), name)) {
        names.push_back(fs::path(name) / inner);
      }
    }
    const auto text = read_small_file(folder.get(), name + "/package.json");
    boost::system::error_code error;
    const boost::json::value manifest = boost::json::parse(text.value_or(""), error);
    const boost::json::value* version = manifest.find_pointer("/version", error);
    if (version != nullptr && version->is_string()) {
      packages.push_back({to_valid_utf8(name), std::string(version->get_string())});
    }
  }
  std::ranges::sort(packages, {}, &Package::name);
  return packages;
}

}  // namespace importgate
