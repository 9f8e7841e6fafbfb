#include "lint/project/cache_folder.h"

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <functional>
#include <system_error>
#include <utility>

#include "lint/digest.h"
#include "lint/environment.h"

namespace importgate::lint {
namespace {

namespace fs = std::filesystem;

constexpr std::time_t kDay = std::time_t{24} * 60 * 60;
constexpr std::time_t kLongestUnused = 30 * kDay;
constexpr std::uint64_t kMostBytes = std::uint64_t{256} << 20;
constexpr std::uint64_t kBlockBytes = 4096;
// The coarsest clock of any file system: a second change so soon may leave the times as they were.
constexpr std::time_t kSettlingSeconds = 2;

// Against accidents only: whoever can write here can also replace the user's programs.
std::string checksum(std::string_view bytes) {
  return std::to_string(std::hash<std::string_view>()(bytes)) + '\n';
}

}  // namespace

std::optional<fs::path> cache_location() {
  // A relative path would lead into the checked project.
  const fs::path chosen = environment_variable("XDG_CACHE_HOME");
  if (chosen.is_absolute()) return chosen / "importgate" / "check";
#ifdef _WIN32
  const fs::path local = environment_variable("LOCALAPPDATA");
  if (local.is_absolute()) return local / "importgate" / "check";
#endif
  const fs::path home = environment_variable("HOME");
  if (!home.is_absolute()) return std::nullopt;
  std::error_code ignored;
  const std::optional<platform::FileStatus> status = platform::status_of(home.string(), ignored);
  if (!status || !status->is_owned_by_user) return std::nullopt;
  return home / ".cache" / "importgate" / "check";
}

std::string reliable_stamp(const platform::FileStatus& status) {
  // Reproducible images give every file the time 0 or 1.
  const bool settled = status.changed > 1 && std::time(nullptr) - status.changed > kSettlingSeconds;
  return settled ? status.stamp : "";
}

std::string program_stamp() {
  std::error_code ignored;
  const auto status = platform::status_of(platform::own_program(), ignored);
  return status ? IMPORTGATE_VERSION + status->stamp : "";
}

CacheFolder::CacheFolder(const fs::path& location)
    : folder_(platform::PrivateFolder::open(location.string())) {}

std::string CacheFolder::load(const std::string& name) const {
  auto content = folder_ ? folder_->read(name, kMostBytes) : std::nullopt;
  if (!content) return {};
  std::string& bytes = content->bytes;
  const std::size_t start = bytes.find('\n') + 1;
  if (bytes.substr(0, start) != checksum(std::string_view(bytes).substr(start))) return {};
  if (std::time(nullptr) - content->modified > kDay) folder_->touch(name);
  bytes.erase(0, start);
  return std::move(bytes);
}

void CacheFolder::store(const std::string& name, std::string_view bytes) {
  if (!folder_) return;
  grew_ = true;
  folder_->replace(name, unique_name() + ".draft", checksum(bytes).append(bytes));
}

void CacheFolder::prune() const {
  if (!grew_) return;
  auto files = folder_->list();
  std::ranges::sort(files, std::greater(), [](const auto& file) { return file.second.modified; });
  const std::time_t oldest = std::time(nullptr) - kLongestUnused;
  std::uint64_t total = 0;
  for (const auto& [name, status] : files) {
    total += status.size + kBlockBytes;
    if (total > kMostBytes || status.modified < oldest) folder_->remove(name);
  }
}

}  // namespace importgate::lint
