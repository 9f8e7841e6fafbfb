// Keeps bytecode for a Python whose modules have none, as in a venv that uv made. Sandboxes cannot
// write any, so each would otherwise compile all that it imports.
#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "analyzer/report/report.h"
#include "gate/sandbox/sandbox.h"

namespace importgate {

// The files lie in the runtime's BytecodeFolder, which sandboxes see read-only. They are made in
// a sandbox that gets only the names of installed modules. Safe to share between threads.
class BytecodeCache {
 public:
  // Throws as Backend::start does.
  using Starter = std::function<Sandbox(const SandboxSpec& spec)>;

  // Compiles what the report's imports load, unless that is done or being done. Packages that the
  // asker has `preloaded` are left out. Gives whether it compiled any. Throws Interrupted.
  bool fill(const SandboxSpec& asker, const Report& report,
            const std::vector<std::string>& preloaded, const Starter& start);

 private:
  // Each module is given once for each runtime.
  std::vector<std::string> take_new_modules(const Runtime& runtime, const Report& report,
                                            const std::vector<std::string>& preloaded);

  std::mutex mutex_;
  std::uint64_t generation_ = 0;
  std::set<std::string> seen_;
};

}  // namespace importgate
