// Which gVisor is used.
#pragma once

#include <optional>
#include <string>

namespace importgate {

inline constexpr const char* kRunscVariable = "IMPORTGATE_RUNSC";

struct Runsc {
  // The one that kRunscVariable names, or else the one that came with this program, or else the one
  // on PATH. Throws a Refusal if there is none.
  static Runsc find();

  // Releases since 2026 keep parts of themselves in a folder beside runsc. Only those releases are
  // relied on to restore a sandbox.
  bool is_current() const { return parts.has_value(); }
  // Changes when any of its programs does.
  std::string stamp() const;

  std::string program;
  std::optional<std::string> parts;
};

}  // namespace importgate
