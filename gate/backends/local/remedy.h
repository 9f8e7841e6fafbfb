// Turns a sandbox's failure to start into advice.
#pragma once

#include <string>
#include <string_view>

namespace importgate {

// The settings of a machine that most often stop a sandbox.
struct HostFacts {
  bool user_namespaces_off = false;
  bool apparmor_restricts_user_namespaces = false;
  // In a container, or under some other seccomp filter.
  bool is_confined = false;

  static HostFacts read();
};

bool apparmor_restricts_user_namespaces();

// `complaint` is what bubblewrap, runsc or the keeper said.
std::string remedy_for(std::string_view complaint, const HostFacts& host);

}  // namespace importgate
