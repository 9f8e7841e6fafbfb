#include "gate/backends/gvisor/runsc.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "gate/base/file_stamp.h"
#include "gate/refusal.h"
#include "gate/runtime/host_program.h"

namespace importgate {
namespace {

namespace fs = std::filesystem;

constexpr const char* kKernelProgram = "/gvisor_sentry";

std::string find_runsc() {
  if (const char* named = std::getenv(kRunscVariable); named != nullptr && *named != '\0') {
    if (auto program = find_program(named)) return *program;
    throw Refusal(
        Refusal::Reason::isolation,
        fmt::format(
            "gVisor not found: {} names '{}', which is no program. Unset it, or install that",
            kRunscVariable, named));
  }
  if (auto own = find_own_program("runsc")) return *own;
  if (auto program = find_program("runsc")) return *program;
  throw Refusal(Refusal::Reason::isolation,
                "gVisor not found: install runsc (sudo apt-get install bubblewrap runsc), or lower "
                "the minimum isolation to container for code that you trust more");
}

}  // namespace

Runsc Runsc::find() {
  Runsc runsc{find_runsc()};
  std::error_code ignored;
  const std::string parts = fs::canonical(runsc.program, ignored).replace_filename("gvisor-bin");
  if (find_program(parts + kKernelProgram)) runsc.parts = parts;
  return runsc;
}

std::string Runsc::stamp() const {
  return stamp_of(parts ? std::vector{program, *parts + kKernelProgram} : std::vector{program});
}

}  // namespace importgate
