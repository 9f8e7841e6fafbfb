#include "gate/backends/gvisor/gvisor.h"

#include <fmt/format.h>

#include "gate/backends/gvisor/checkpoint.h"
#include "gate/backends/gvisor/launcher/protocol.h"
#include "gate/base/text.h"
#include "gate/refusal.h"
#include "gate/runtime/host_program.h"

namespace importgate {
namespace {

std::optional<Runsc> try_to_find_runsc() try { return Runsc::find(); } catch (const Refusal&) {
  return std::nullopt;
}

}  // namespace

std::unique_ptr<Instance> GvisorBackend::start(const SandboxSpec& spec, int cancel_fd) const {
  const GvisorLaunch launch{Runsc::find(), cgroups(), spec};
  const auto mode = launch.runsc.is_current() ? launcher::kRun : launcher::kRunRootless;
  return launch.start(mode, -1, cancel_fd).instance;
}

bool GvisorBackend::can_make_template(const SandboxSpec& spec) const {
  if (!driver_of(spec.runtime->language).can_be_copied) return false;
  const auto runsc = try_to_find_runsc();
  return runsc && runsc->is_current();
}

std::shared_ptr<Template> GvisorBackend::make_template(const SandboxSpec& spec,
                                                       int cancel_fd) const {
  return std::make_shared<Checkpoint>(GvisorLaunch{Runsc::find(), cgroups(), spec}, cancel_fd);
}

std::string GvisorBackend::host_stamp() const {
  const auto runsc = try_to_find_runsc();
  return LocalBackend::host_stamp() + (runsc ? runsc->stamp() : "");
}

std::vector<Backend::Fact> GvisorBackend::describe() const try {
  const Runsc runsc = Runsc::find();
  const std::string version = ask_program({runsc.program, "--version"}, -1);
  std::vector<Fact> facts{
      {"gVisor", fmt::format("{} ({})", split_fields(version, '\n').at(0), runsc.program)}};
  if (runsc.is_current()) return facts;
  facts.push_back({"note",
                   "This gVisor is old. Its sandboxes are not restored from a checkpoint, so each "
                   "starts Python and loads its packages again. Under steady load a run with "
                   "pandas takes several times the CPU. It may also lack security fixes."});
  facts.push_back(
      {"to mend",
       fmt::format("Run `make gvisor`, or install gVisor's own runsc package from its apt "
                   "repository (gvisor.dev/docs/user_guide/install). {} names another runsc.",
                   kRunscVariable)});
  return facts;
} catch (const std::runtime_error&) {
  // A start says what is wrong, and how to mend it.
  return {};
}

}  // namespace importgate
