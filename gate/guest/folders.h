// Opens what lies in the writable folders, and follows no link on the way.
#pragma once

#include <string>

#include "gate/base/posix.h"
#include "gate/guest/protocol.h"

namespace importgate::guest {

// Each is empty on failure, with errno set.
Fd open_folder(const Fd& parent, const std::string& name);
// `path` is absolute.
Fd open_folder(std::string_view path, bool make_if_absent = false);

struct PathParts {
  std::string folder;
  std::string name;
};
// Of an absolute path, or of one relative to the workspace.
PathParts locate(const std::string& path);

Absence absence_for_errno();

Listing list_workspace(const std::string& path);

}  // namespace importgate::guest
