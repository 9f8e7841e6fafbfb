#include "gate/guest/workspace.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <set>
#include <system_error>

#include "gate/base/text.h"

namespace importgate::guest {
namespace {

// O_NOFOLLOW alone will not do: with O_DIRECTORY, gVisor follows the link.
Fd open_folder(const Fd& parent, const std::string& name) {
  struct stat info{};
  if (fstatat(parent.get(), name.c_str(), &info, AT_SYMLINK_NOFOLLOW) != 0) return {};
  errno = ENOTDIR;
  return S_ISDIR(info.st_mode) ? open_at(parent.get(), name, O_RDONLY | O_DIRECTORY) : Fd();
}

Fd create_input(const std::string& path) {
  const auto parts = split_fields(path, '/');
  Fd folder = open_at(AT_FDCWD, kWorkspace, O_RDONLY | O_DIRECTORY);
  for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
    const std::string name(parts[i]);
    mkdirat(folder.get(), name.c_str(), 0755);
    folder = open_folder(folder, name);
    if (!folder) throw_errno("make the folders of " + path);
  }
  Fd file = open_at(folder.get(), std::string(parts.back()), O_WRONLY | O_CREAT | O_EXCL, 0644);
  if (!file) throw_errno("create " + path);
  return file;
}

class ArtifactSender {
 public:
  explicit ArtifactSender(Channel& gate) : gate_(gate) {}

  void send_named(const std::string& path) {
    const auto parts = split_fields(path, '/');
    Fd folder = open_at(AT_FDCWD, kWorkspace, O_RDONLY | O_DIRECTORY);
    for (std::size_t i = 0; folder && i + 1 < parts.size(); ++i) {
      folder = open_folder(folder, std::string(parts[i]));
    }
    if (!folder) return miss(path, absence_for_errno());
    named_depth_ = parts.size();
    send_entry(folder.get(), std::string(parts.back()), path, parts.size());
  }

 private:
  static Absence absence_for_errno() {
    if (errno == ENOENT) return Absence::not_found;
    return errno == ENOTDIR ? Absence::not_regular : Absence::unreadable;
  }

  void miss(const std::string& path, Absence absence) { gate_.send(Missing{path, absence}); }

  // Recursion ends at kMaxPathDepth.
  void send_entry(int folder, const std::string& name, const std::string& path, std::size_t depth) {
    if (!seen_.insert(path).second) return;
    struct stat info{};
    if (fstatat(folder, name.c_str(), &info, AT_SYMLINK_NOFOLLOW) != 0) {
      return miss(path, absence_for_errno());
    }
    if (!S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode)) return miss(path, Absence::not_regular);
    const Fd entry = open_at(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (!entry) return miss(path, Absence::unreadable);
    if (S_ISREG(info.st_mode)) return send_file(entry, path, info.st_size);

    std::vector<std::string> names = list_folder(entry.get(), ".", entries_left_ + 1);
    if (depth >= kMaxPathDepth || names.size() > entries_left_) {
      return miss(path, Absence::over_limit);
    }
    if (names.empty() && depth == named_depth_) return miss(path, Absence::not_found);
    entries_left_ -= names.size();
    std::sort(names.begin(), names.end());
    const std::string prefix = path + "/";
    for (const std::string& child : names)
      send_entry(entry.get(), child, prefix + child, depth + 1);
  }

  void send_file(const Fd& file, const std::string& path, std::uint64_t size) {
    if (files_left_ == 0 || size > bytes_left_) return miss(path, Absence::over_limit);
    --files_left_;
    bytes_left_ -= size;
    gate_.send(FileStart{path});
    while (size > 0) {
      Data data{read_some(file.get(), std::min<std::uint64_t>(size, kChunkBytes))};
      if (data.bytes.empty()) throw_errno("read " + path);
      size -= data.bytes.size();
      gate_.send(data);
    }
  }

  Channel& gate_;
  std::set<std::string> seen_;
  std::size_t named_depth_ = 0;
  std::size_t files_left_ = kMaxArtifacts;
  std::size_t entries_left_ = kMaxArtifactEntries;
  std::uint64_t bytes_left_ = kMaxArtifactBytes;
};

}  // namespace

void receive_inputs(Channel& gate) {
  Fd file;
  try {
    for (wire::Frame frame; !(frame = gate.receive()).is<Ready>();) {
      if (frame.is<FileStart>()) {
        file = create_input(frame.as<FileStart>().path);
      } else {
        write_all(file.get(), frame.as<Data>().bytes);
      }
    }
  } catch (const std::system_error&) {
    while (!gate.receive().is<Ready>()) {
    }
    throw;
  }
}

void send_artifacts(const std::vector<std::string>& paths, Channel& gate) {
  ArtifactSender sender(gate);
  for (const std::string& path : paths) sender.send_named(path);
}

}  // namespace importgate::guest
