#include "lint/project/stale_paths.h"

#include <algorithm>

#include "analyzer/policy/spelling.h"
#include "lint/project/paths.h"

namespace importgate::lint {
namespace {

namespace fs = std::filesystem;

class StalePathFinder {
 public:
  StalePathFinder(const ProjectPolicy& policy, const std::vector<SourceFile>& files)
      : policy_(policy), files_(files) {}

  void search(const Policy& policy) {
    const Settings& settings = policy.settings();
    std::vector<Layer> layers = settings.javascript.layers;
    layers.push_back(settings.javascript.locked);
    for (const Override& item : settings.overrides) {
      if (item.place.file != policy.name()) continue;
      layers.push_back(item.javascript);
      for (const PathPattern& pattern : item.paths) {
        if (any_file([&](const std::string& path) { return pattern.covers(path); })) continue;
        note(item.place, "the override's path " + backticked(pattern.written()));
      }
    }
    for (const Layer& layer : layers) {
      // What is allowed by its path may be generated, and so absent.
      for (const Entry& entry : layer) {
        if (entry.list == List::deny && is_own_path(entry.canonical) &&
            entry.place.file == policy.name() && !names_a_file(entry)) {
          note(entry.place, "the entry " + backticked(entry.written));
        }
      }
    }
  }

  std::vector<Notice> notices;

 private:
  bool any_file(const auto& matches) {
    if (paths_.empty()) {
      for (const SourceFile& file : files_) {
        if (auto path = policy_.path_in_policy(file.location)) paths_.push_back(std::move(*path));
      }
    }
    return std::ranges::any_of(paths_, matches);
  }

  bool names_a_file(const Entry& entry) {
    const std::string named = entry.canonical.substr(2);
    return is_present(fs::path(entry.place.file).parent_path() / entry.written) ||
           any_file([&](const std::string& path) {
             return path == named || path.starts_with(named + "/") || path.starts_with(named + ".");
           });
  }

  void note(const Place& place, const std::string& subject) {
    notices.push_back({.path = place.file,
                       .line = static_cast<std::uint32_t>(place.line),
                       .rule = Rule::stale_path,
                       .message = subject + " matches no file that is checked"});
  }

  const ProjectPolicy& policy_;
  const std::vector<SourceFile>& files_;
  std::vector<std::string> paths_;
};

}  // namespace

std::vector<Notice> find_stale_paths(const ProjectPolicy& policy,
                                     const std::vector<std::string>& named_paths,
                                     const std::vector<SourceFile>& files) {
  std::vector<fs::path> folders;
  for (const std::string& path : named_paths) {
    if (is_folder(path)) folders.push_back(locate(path));
  }
  StalePathFinder finder(policy, files);
  for (const Policy& each : policy.policies_in_use()) {
    const fs::path own = locate(each.name()).parent_path();
    if (std::ranges::any_of(folders, [&](const fs::path& folder) {
          return path_within(folder, own).has_value();
        })) {
      finder.search(each);
    }
  }
  return std::move(finder.notices);
}

}  // namespace importgate::lint
