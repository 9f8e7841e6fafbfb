// All that lint/ needs of the operating system beyond the standard library. A port implements
// this header, as platform_posix.cc and platform_windows.cc do. Paths are strings, as parsing a
// std::filesystem::path takes longer than most of these calls. Failures throw std::system_error,
// unless said otherwise.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace importgate::lint::platform {

enum class FileKind { regular, folder, named_pipe, anonymous_pipe, other };

struct FileStatus {
  FileKind kind = FileKind::other;
  std::uint64_t size = 0;
  std::time_t modified = 0;
  // Of the content or the attributes. No program can set this time.
  std::time_t changed = 0;
  // The file's identity, size and exact times, as opaque bytes.
  std::string stamp;
  bool is_owned_by_user = false;
};

// Follows links.
std::optional<FileStatus> status_of(const std::string& path, std::error_code& error);
// A broken link counts.
bool is_present(const std::string& path);
void require_writable_folder(const std::string& path);

struct FolderEntry {
  std::string name;
  // False for a link to a folder.
  bool is_folder = false;
  bool is_link = false;
};

// In no order. After an error, the entries that were read before it.
std::vector<FolderEntry> list_folder(const std::string& path, std::error_code& error);

class File {
 public:
  // Does not wait for a named pipe's writer.
  static File open(const std::string& path);
  // Fails if the path is taken.
  static File create(const std::string& path);

  explicit File(std::intptr_t handle) : handle_(handle) {}
  File(File&& other) noexcept : handle_(std::exchange(other.handle_, -1)) {}
  ~File();

  std::intptr_t handle() const { return handle_; }
  // To the end, or the first `most` bytes.
  std::string read(std::size_t most) const;
  // Returns once the bytes are on the disk.
  void write_durably(std::string_view bytes) const;
  // Gives this file the owner, mode and access list of `other`.
  void copy_access_from(const File& other) const;

 private:
  std::intptr_t handle_;
};

// Makes a new or renamed file's name survive a crash, where the file system can.
void sync_folder(const std::string& path);

// A folder that only the user can write to. It is held open, so that nobody can put another in
// its place. No member throws, and all are safe to call from several threads.
class PrivateFolder {
 public:
  // Makes the folder if it is missing. Nothing if that fails, or others could write there.
  static std::optional<PrivateFolder> open(const std::string& path);

  struct Content {
    std::string bytes;
    std::time_t modified = 0;
  };
  // Nothing unless `name` is a regular file of at most `limit` bytes.
  std::optional<Content> read(const std::string& name, std::uint64_t limit) const;
  // Writes a new file called `draft`, and renames it to `name`.
  void replace(const std::string& name, const std::string& draft, std::string_view bytes) const;
  void touch(const std::string& name) const;
  void remove(const std::string& name) const;
  std::vector<std::pair<std::string, FileStatus>> list() const;

 private:
  explicit PrivateFolder(File folder) : folder_(std::move(folder)) {}

  File folder_;
};

enum class Stream { output, error };

// Call it first. Afterwards bytes pass through the streams unchanged, and a closed pipe or stream
// fails a write.
void prepare_standard_streams();
std::string read_standard_input(std::size_t most);
// Unbuffered. Waits for room, even if the stream is non-blocking.
void write(Stream stream, std::string_view bytes);
bool is_terminal(Stream stream);

std::array<unsigned char, 32> sha256(std::string_view bytes);
std::array<unsigned char, 12> random_bits();

// The cores that this process may run on.
std::size_t usable_cores();
// Asks for huge pages in the part of this thread's heap that is used next. It is only advice.
void prefer_huge_pages();
// A path that leads to this program's own file.
std::string own_program();

// Between the folders of PATH.
char path_list_separator();
// Nothing unless the folder has a program of this name that the user may run.
std::optional<std::string> program_in(const std::string& folder, std::string_view name);
// Each item is NAME=VALUE.
std::vector<std::string> environment();

// Runs the program at `arguments[0]`, with no input and its errors discarded, and gives its output.
// Throws std::runtime_error if the program fails, or passes either limit.
std::string output_of(std::vector<std::string> arguments, std::vector<std::string> environment,
                      std::chrono::seconds time_limit, std::size_t byte_limit);

}  // namespace importgate::lint::platform
