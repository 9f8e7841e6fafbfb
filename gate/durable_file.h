// File operations for what must survive a crash. They throw std::runtime_error, naming the path.
#pragma once

#include <sys/stat.h>

#include <string>
#include <string_view>

#include "gate/base/posix.h"

namespace importgate {

// Refuses a folder, device or pipe before opening it. A new file gets mode 0600.
Fd open_regular_file(const std::string& path, int flags);

struct stat status_of(const Fd& file);
bool is_at(const Fd& file, const std::string& path);

// Returns once the bytes are on the disk.
void write_durably(const Fd& file, std::string_view bytes, const std::string& path);
// Makes a new or replaced file's name last.
void sync_folder_of(const std::string& path);

// Puts `bytes` in the place of `old`, which `path` names or links to, with its owner, mode and
// access list. A reader sees all of the one or all of the other.
void replace_file(const Fd& old, std::string_view bytes, const std::string& path);

}  // namespace importgate
