#include "gate/backends/gvisor/launch.h"

#include <fmt/format.h>

#include "gate/backends/gvisor/launcher/protocol.h"
#include "gate/backends/gvisor/oci_config.h"
#include "gate/backends/local/bubblewrap.h"
#include "gate/backends/local/seccomp.h"

namespace importgate {

namespace embedded {
std::string_view gvisor_launcher();
std::string_view gvisor_shim();
}  // namespace embedded

namespace {

constexpr const char* kShimPath = "/importgate/shim.so";
// gVisor keeps all of the guest's memory and files in a memfd of this name.
constexpr const char* kMemoryFile = "runsc-memory";

// Reaching the host's limit crashes gVisor, so it is only a backstop behind the guest's own.
constexpr std::uint64_t kOwnTasks = 512;
constexpr std::uint64_t kHostTasksPerProcess = 32;

void add_guest_root(const SandboxSpec& spec, const GuestImage& image, Bubblewrap& command) {
  const std::string root = kGuestRoot;
  command.add({"--tmpfs", root});
  command.add_root(image.filesystem, root);
  command.add({"--dir", root + "/sys"});
  for (const auto& mount : image.setup.mounts) command.add({"--dir", root + mount.path});
  for (const MountSource& source : spec.mounts) {
    const std::string place = root + source.path();
    source.is_folder ? command.add_folder(place) : command.add_file(place, "");
    command.add_pieces(pieces_of(source), kMountSources);
  }
  command.add({"--remount-ro", root});
}

void add_runsc(const Runsc& runsc, Bubblewrap& command) {
  command.add({"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"});
  RootFilesystem view;
  // It may be linked dynamically.
  for (const char* path : {"/usr/lib", "/usr/lib64", "/lib", "/lib64"}) view.mirror(path);
  view.mount(runsc.program, launcher::kRunscPath);
  if (runsc.parts) view.mount(*runsc.parts, "/gvisor/gvisor-bin");
  command.add_root(view, "");
}

}  // namespace

GvisorLaunch::Started GvisorLaunch::start(std::string_view mode, int fd, int cancel_fd) const {
  const bool is_saved = mode == launcher::kCheckpoint;
  const bool is_restored = mode == launcher::kRestore;
  // A restored sandbox opens its template's files again, so it must have them all.
  GuestImage image = guest_image(
      spec, is_saved || is_restored ? InterpreterRole::is_saved : InterpreterRole::runs_code);
  image.filesystem.carried.push_back({kShimPath, embedded::gvisor_shim()});

  Bubblewrap command;
  add_guest_root(spec, image, command);
  add_runsc(runsc, command);
  command.add_file(fmt::format("{}/config.json", launcher::kBundle),
                   oci_config(spec, image.setup.mounts));
  // One copy for all sandboxes.
  static const Fd kLauncher = make_memory_file("gvisor-launcher", embedded::gvisor_launcher());
  command.add({"--", fmt::format("/proc/self/fd/{}", command.pass(kLauncher.get())), mode,
               std::to_string(fd < 0 ? fd : command.pass(fd)), "--network=none", "--ignore-cgroups",
               "--overlay2=none", "--host-uds=none", "--host-fifo=none"});
  // A session lives long enough for a package to be installed on the host.
  if (spec.interpreter.use == Use::session) command.add({"--file-access=shared"});

  // An image holds a copy of the memory.
  const keeper::Plan limits{.cgroups = cgroups,
                            .memory_bytes = spec.memory_bytes * (is_saved ? 2 : 1),
                            .headroom_bytes = memory_headroom(spec),
                            .host_tasks = kOwnTasks + kHostTasksPerProcess * spec.processes};
  Started started{
      std::make_unique<LocalInstance>(command.complete(limits), command.fds(), cancel_fd)};

  // A session may have to start another interpreter, which must not wait to be saved.
  guest::Setup setup = is_restored ? guest_image(spec).setup : std::move(image.setup);
  setup.environment.push_back(std::string("LD_PRELOAD=") + kShimPath);
  // The filter is compiled while the sandbox starts.
  if (!is_restored)
    setup.seccomp_program = seccomp_program(SharedMemory::any, FilterProfile::script);
  setup.maps_script_to_root = maps_script_to_root(spec);
  // The script's first process was born as root's, and does not count.
  setup.process_rlimit = spec.processes - 1;
  setup.is_saved = is_saved;
  started.files_in_use = started.instance->boot(spec, setup, {.memfd_name = kMemoryFile});
  return started;
}

}  // namespace importgate
