#include "gate/guest/scratch_state.h"

#include <fcntl.h>
#include <unistd.h>

#include <stdexcept>
#include <vector>

#include "gate/base/posix.h"
#include "gate/guest/mounts.h"

namespace importgate::guest {
namespace {

std::vector<std::string> paths_in(const std::string& folder) {
  std::vector<std::string> paths = list_folder(AT_FDCWD, folder);
  for (std::string& path : paths) path.insert(0, folder + "/");
  return paths;
}

// No process of the script is left, so nothing moves meanwhile.
void remove_tree(const std::string& top) {
  std::vector<std::string> paths{top};
  while (!paths.empty()) {
    const std::string path = paths.back();
    if (unlink(path.c_str()) == 0 || rmdir(path.c_str()) == 0) {
      paths.pop_back();
      continue;
    }
    if (errno != ENOTEMPTY) throw_errno("remove " + path);
    const std::vector<std::string> inside = paths_in(path);
    if (inside.empty()) throw std::runtime_error("cannot list " + path);
    paths.insert(paths.end(), inside.begin(), inside.end());
  }
}

}  // namespace

ScratchState::Stamp ScratchState::stamp_of(const std::string& path) {
  struct stat info{};
  checked(lstat(path.c_str(), &info), "inspect " + path);
  // A folder's time changes with the names in it.
  if (S_ISDIR(info.st_mode)) info.st_ctim = {};
  return {info.st_mode, info.st_ino, info.st_ctim.tv_sec, info.st_ctim.tv_nsec};
}

ScratchState::ScratchState() {
  std::vector<std::string> paths(kScratchPaths.begin(), kScratchPaths.end());
  while (!paths.empty()) {
    const std::string path = std::move(paths.back());
    paths.pop_back();
    const Stamp& stamp = entries_[path] = stamp_of(path);
    if (!S_ISDIR(std::get<0>(stamp))) continue;
    for (std::string& inner : paths_in(path)) paths.push_back(std::move(inner));
  }
}

void ScratchState::restore() const {
  for (const auto& [path, stamp] : entries_) {
    if (stamp_of(path) != stamp) throw std::runtime_error(path + " was changed");
    if (!S_ISDIR(std::get<0>(stamp))) continue;
    for (const std::string& inner : paths_in(path)) {
      if (!entries_.contains(inner)) remove_tree(inner);
    }
  }
}

}  // namespace importgate::guest
