// All that the gate must know of a language to run it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gate/guest/protocol.h"
#include "gate/request.h"
#include "gate/runtime/interpreter_options.h"
#include "gate/runtime/runtime.h"
#include "gate/runtime/runtime_cache.h"

namespace importgate {

// The operator's choice of interpreters.
struct RuntimeOptions {
  // An interpreter, by path or by name, or the folder of a venv or an installation.
  std::string python;
  // A node_modules folder, or a project that has one. Empty for no packages.
  std::string node_modules;
  RuntimeCache cache;
  // Whether the packages' commands are on PATH. Finding them takes milliseconds.
  bool has_commands = true;
};

// What a backend starts: the sandbox's read-only files, and the supervisor's orders.
struct GuestImage {
  RootFilesystem filesystem;
  guest::Setup setup;
};

enum class InterpreterRole {
  runs_code,
  forks_sandboxes,
  // It is saved with its whole sandbox, and runs code in each restored copy.
  is_saved,
};

struct Driver {
  // Prints "42" and a line break.
  std::string_view probe;
  // Whether a policy applies inside the interpreter too.
  bool has_guard;
  // Whether the interpreter can take a template's roles.
  bool can_be_copied;

  // Throws a Refusal if there is no usable interpreter, or Interrupted.
  Runtime (*find)(const RuntimeOptions& options, int cancel_fd);
  // Nothing if the script must start cold.
  std::optional<Preload> (*preload_for)(const Request& request, const Report& report,
                                        InstalledPackages& installed);
  // Adds the language's own files and variables for a sandbox with these options.
  void (*prepare)(const InterpreterOptions& options, InterpreterRole role, GuestImage& image);
};

const Driver& driver_of(Language language);

}  // namespace importgate
