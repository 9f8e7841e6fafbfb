// Narrow strings are UTF-8 here too, as cli/windows.manifest makes that the process's code page.
#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>
// These need windows.h first.
#include <bcrypt.h>
#include <fcntl.h>
#include <io.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <future>
#include <memory>
#include <stdexcept>
#include <thread>

#include "lint/platform.h"

namespace importgate::lint::platform {
namespace {

namespace fs = std::filesystem;

constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
constexpr DWORD kPieceBytes = 1 << 16;

// Callers compare these with std::errc, and show their messages.
std::error_code last_error() {
  const std::error_code error(static_cast<int>(GetLastError()), std::system_category());
  if (error.value() == ERROR_PATH_NOT_FOUND || error.value() == ERROR_INVALID_NAME)
    return std::make_error_code(std::errc::no_such_file_or_directory);
  const std::error_condition general = error.default_error_condition();
  return {general.value(), general.category()};
}

void checked(BOOL result) {
  if (result == FALSE) throw std::system_error(last_error());
}

HANDLE handle_of(const File& file) {
  return reinterpret_cast<HANDLE>(file.handle());
}

HANDLE handle_of(Stream stream) {
  return GetStdHandle(stream == Stream::output ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

File owning(HANDLE handle) {
  return File(reinterpret_cast<std::intptr_t>(handle));
}

// Its handle is -1 after a failure.
File open_path(const std::string& path, DWORD access, DWORD disposition, DWORD flags = 0) {
  return owning(CreateFileA(path.c_str(), access, kShareAll, nullptr, disposition, flags, nullptr));
}

File opened(File file) {
  checked(file.handle() != -1);
  return file;
}

std::time_t unix_time(LARGE_INTEGER time) {
  constexpr std::int64_t kTicksPerSecond = 10'000'000;
  constexpr std::int64_t kSecondsFrom1601To1970 = 11'644'473'600;
  return time.QuadPart / kTicksPerSecond - kSecondsFrom1601To1970;
}

std::string read_at_most(HANDLE handle, std::size_t most) {
  std::string bytes;
  std::array<char, kPieceBytes> buffer;
  while (bytes.size() < most) {
    const auto wanted = static_cast<DWORD>(std::min(buffer.size(), most - bytes.size()));
    DWORD count = 0;
    checked(ReadFile(handle, buffer.data(), wanted, &count, nullptr) != FALSE ||
            GetLastError() == ERROR_BROKEN_PIPE);
    if (count == 0) break;
    bytes.append(buffer.data(), count);
  }
  return bytes;
}

void write_all(HANDLE handle, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto size = static_cast<DWORD>(std::min<std::size_t>(bytes.size(), MAXDWORD));
    DWORD count = 0;
    checked(WriteFile(handle, bytes.data(), size, &count, nullptr));
    bytes.remove_prefix(count);
  }
}

std::string path_of(const File& file) {
  std::string path(32768, '\0');
  path.resize(
      GetFinalPathNameByHandleA(handle_of(file), path.data(), static_cast<DWORD>(path.size()), 0));
  return path;
}

std::string member_of(const File& folder, const std::string& name) {
  return path_of(folder) + '\\' + name;
}

// As the C runtime splits a command line.
std::string as_one_word(std::string_view argument) {
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char character : argument) {
    if (character == '"') text.append(backslashes + 1, '\\');
    backslashes = character == '\\' ? backslashes + 1 : 0;
    text += character;
  }
  return text.append(backslashes, '\\') + '"';
}

File spawn(const std::vector<std::string>& arguments, const std::vector<std::string>& variables,
           File output) {
  std::string line;
  for (const std::string& argument : arguments) line += as_one_word(argument) + ' ';
  std::string block;
  for (const std::string& variable : variables) block.append(variable) += '\0';
  const File nothing = opened(open_path("NUL", GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING));
  for (const HANDLE handle : {handle_of(nothing), handle_of(output)})
    checked(SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT));
  STARTUPINFOA start{.cb = sizeof start,
                     .dwFlags = STARTF_USESTDHANDLES,
                     .hStdInput = handle_of(nothing),
                     .hStdOutput = handle_of(output),
                     .hStdError = handle_of(nothing)};
  PROCESS_INFORMATION child{};
  checked(CreateProcessA(arguments.front().c_str(), line.data(), nullptr, nullptr, TRUE, 0,
                         block.data(), nullptr, &start, &child));
  CloseHandle(child.hThread);
  return owning(child.hProcess);
}

// So that a console shows UTF-8 and colours.
void prepare_console() {
  static const UINT earlier = GetConsoleOutputCP();
  if (SetConsoleOutputCP(CP_UTF8) != FALSE) std::atexit([] { SetConsoleOutputCP(earlier); });
  for (const Stream stream : {Stream::output, Stream::error}) {
    if (DWORD mode = 0; GetConsoleMode(handle_of(stream), &mode) != FALSE)
      SetConsoleMode(handle_of(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
}

}  // namespace

std::optional<FileStatus> status_of(const std::string& path, std::error_code& error) {
  const File file =
      open_path(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  if (file.handle() != -1 && GetFileType(handle_of(file)) != FILE_TYPE_DISK) return FileStatus();
  BY_HANDLE_FILE_INFORMATION about{};
  FILE_BASIC_INFO times{};
  if (file.handle() == -1 || GetFileInformationByHandle(handle_of(file), &about) == FALSE ||
      GetFileInformationByHandleEx(handle_of(file), FileBasicInfo, &times, sizeof times) == FALSE) {
    error = last_error();
    return std::nullopt;
  }
  const auto stamp = std::to_array<std::int64_t>(
      {about.dwVolumeSerialNumber, about.nFileIndexHigh, about.nFileIndexLow, about.nFileSizeHigh,
       about.nFileSizeLow, times.LastWriteTime.QuadPart, times.ChangeTime.QuadPart});
  const bool is_folder = (about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  return FileStatus{.kind = is_folder ? FileKind::folder : FileKind::regular,
                    .size = std::uint64_t{about.nFileSizeHigh} << 32 | about.nFileSizeLow,
                    .modified = unix_time(times.LastWriteTime),
                    .changed = unix_time(times.ChangeTime),
                    .stamp = {reinterpret_cast<const char*>(stamp.data()), sizeof stamp}};
}

bool is_present(const std::string& path) {
  return GetFileAttributesA(path.c_str()) != INVALID_FILE_ATTRIBUTES;
}

void require_writable_folder(const std::string& path) {
  opened(open_path(path, FILE_ADD_FILE, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS));
}

std::vector<FolderEntry> list_folder(const std::string& path, std::error_code& error) {
  std::vector<FolderEntry> entries;
  // In UTF-8, a name may not fit the narrow structure.
  WIN32_FIND_DATAW found{};
  const HANDLE search = FindFirstFileW((fs::path(path) / "*").c_str(), &found);
  if (search == INVALID_HANDLE_VALUE) {
    error = last_error();
    return entries;
  }
  const std::unique_ptr<void, decltype(&FindClose)> closer(search, FindClose);
  do {
    std::string name = fs::path(found.cFileName).string();
    if (name == "." || name == "..") continue;
    const bool is_link = (found.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 &&
                         IsReparseTagNameSurrogate(found.dwReserved0);
    const bool is_folder = (found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
    entries.push_back({std::move(name), is_folder && !is_link, is_link});
  } while (FindNextFileW(search, &found) != FALSE);
  error = GetLastError() == ERROR_NO_MORE_FILES ? std::error_code() : last_error();
  return entries;
}

File File::open(const std::string& path) {
  return opened(open_path(path, GENERIC_READ, OPEN_EXISTING));
}

File File::create(const std::string& path) {
  return opened(open_path(path, GENERIC_WRITE, CREATE_NEW));
}

File::~File() {
  if (handle_ != -1) CloseHandle(handle_of(*this));
}

std::string File::read(std::size_t most) const {
  return read_at_most(handle_of(*this), most);
}

void File::write_durably(std::string_view bytes) const {
  write_all(handle_of(*this), bytes);
  checked(FlushFileBuffers(handle_of(*this)));
}

// A new file inherits its folder's access list, as the old one did.
void File::copy_access_from(const File& /*other*/) const {}

// NTFS journals a change of names by itself.
void sync_folder(const std::string& /*path*/) {}

// The folder lies in the user's profile, which Windows closes to others. While it is held open
// without FILE_SHARE_DELETE, nobody can rename it.
std::optional<PrivateFolder> PrivateFolder::open(const std::string& path) {
  std::error_code ignored;
  fs::create_directories(path, ignored);
  File folder = owning(CreateFileA(path.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE,
                                   nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr));
  if (folder.handle() == -1 || path_of(folder).empty()) return std::nullopt;
  return PrivateFolder(std::move(folder));
}

std::optional<PrivateFolder::Content> PrivateFolder::read(const std::string& name,
                                                          std::uint64_t limit) const try {
  const std::string path = member_of(folder_, name);
  std::error_code ignored;
  const std::optional<FileStatus> status = status_of(path, ignored);
  if (!status || status->kind != FileKind::regular || status->size > limit) return std::nullopt;
  return Content{File::open(path).read(status->size), status->modified};
} catch (const std::system_error&) {
  return std::nullopt;
}

void PrivateFolder::replace(const std::string& name, const std::string& draft,
                            std::string_view bytes) const try {
  const std::string path = member_of(folder_, draft);
  write_all(handle_of(File::create(path)), bytes);
  checked(MoveFileExA(path.c_str(), member_of(folder_, name).c_str(), MOVEFILE_REPLACE_EXISTING));
} catch (const std::system_error&) {
  remove(draft);
}

void PrivateFolder::touch(const std::string& name) const {
  FILETIME now{};
  GetSystemTimeAsFileTime(&now);
  const File file = open_path(member_of(folder_, name), FILE_WRITE_ATTRIBUTES, OPEN_EXISTING);
  SetFileTime(handle_of(file), nullptr, nullptr, &now);
}

void PrivateFolder::remove(const std::string& name) const {
  DeleteFileA(member_of(folder_, name).c_str());
}

std::vector<std::pair<std::string, FileStatus>> PrivateFolder::list() const {
  std::vector<std::pair<std::string, FileStatus>> files;
  std::error_code ignored;
  for (FolderEntry& entry : list_folder(path_of(folder_), ignored)) {
    if (auto status = status_of(member_of(folder_, entry.name), ignored))
      files.emplace_back(std::move(entry.name), std::move(*status));
  }
  return files;
}

void prepare_standard_streams() {
  _setmode(_fileno(stderr), _O_BINARY);
  prepare_console();
}

std::string read_standard_input(std::size_t most) {
  return read_at_most(GetStdHandle(STD_INPUT_HANDLE), most);
}

void write(Stream stream, std::string_view bytes) {
  write_all(handle_of(stream), bytes);
}

bool is_terminal(Stream stream) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(stream), &mode) != FALSE;
}

std::array<unsigned char, 32> sha256(std::string_view bytes) {
  static const BCRYPT_ALG_HANDLE algorithm = [] {
    BCRYPT_ALG_HANDLE handle = nullptr;
    BCryptOpenAlgorithmProvider(&handle, BCRYPT_SHA256_ALGORITHM, nullptr, 0);
    return handle;
  }();
  std::array<unsigned char, 32> digest{};
  if (BCryptHash(algorithm, nullptr, 0, reinterpret_cast<PUCHAR>(const_cast<char*>(bytes.data())),
                 static_cast<ULONG>(bytes.size()), digest.data(), digest.size()) != 0) {
    throw std::runtime_error("Windows cannot compute SHA-256");
  }
  return digest;
}

std::array<unsigned char, 12> random_bits() {
  std::array<unsigned char, 12> bits{};
  if (BCryptGenRandom(nullptr, bits.data(), bits.size(), BCRYPT_USE_SYSTEM_PREFERRED_RNG) != 0)
    throw std::runtime_error("Windows gives no random numbers");
  return bits;
}

void prefer_huge_pages() {}

std::size_t usable_cores() {
  return std::thread::hardware_concurrency();
}

std::string own_program() {
  std::string path(32768, '\0');
  path.resize(GetModuleFileNameA(nullptr, path.data(), static_cast<DWORD>(path.size())));
  return path;
}

char path_list_separator() {
  return ';';
}

std::optional<std::string> program_in(const std::string& folder, std::string_view name) {
  std::string path = (folder + '\\').append(name) + ".exe";
  return is_present(path) ? std::optional(std::move(path)) : std::nullopt;
}

std::vector<std::string> environment() {
  const std::unique_ptr<char, decltype(&FreeEnvironmentStringsA)> block(GetEnvironmentStrings(),
                                                                        FreeEnvironmentStringsA);
  std::vector<std::string> variables;
  for (const char* item = block.get(); *item != '\0'; item += std::strlen(item) + 1)
    variables.emplace_back(item);
  return variables;
}

std::string output_of(std::vector<std::string> arguments, std::vector<std::string> environment,
                      std::chrono::seconds time_limit, std::size_t byte_limit) {
  HANDLE reading = nullptr;
  HANDLE writing = nullptr;
  checked(CreatePipe(&reading, &writing, nullptr, 0));
  const File ours = owning(reading);
  const File child = spawn(arguments, environment, owning(writing));
  // A pipe cannot be read with a time limit.
  auto reader = std::async(std::launch::async, read_at_most, reading, byte_limit + 1);
  if (reader.wait_for(time_limit) == std::future_status::timeout) {
    TerminateProcess(handle_of(child), 1);
    CancelIoEx(reading, nullptr);
    throw std::system_error(std::make_error_code(std::errc::timed_out));
  }
  std::string output = reader.get();
  if (output.size() > byte_limit) {
    TerminateProcess(handle_of(child), 1);
    throw std::runtime_error("its output is too long");
  }
  DWORD status = 1;
  WaitForSingleObject(handle_of(child), INFINITE);
  if (GetExitCodeProcess(handle_of(child), &status) == FALSE || status != 0)
    throw std::runtime_error("it ended with an error");
  return output;
}

}  // namespace importgate::lint::platform

#endif
