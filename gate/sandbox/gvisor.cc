// The kernel tier: the script runs on gVisor's kernel.
//
// runsc itself runs rootless inside bubblewrap. So its file server can see nothing but the
// runtime, its state lies in a tmpfs that goes with it, and none of its processes can be orphaned.
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <filesystem>

#include "gate/refusal.h"
#include "gate/runtime/host_program.h"
#include "gate/sandbox/backend.h"

namespace importgate {

namespace embedded {
std::string_view stat_shim();
}

namespace {

namespace fs = std::filesystem;
namespace json = boost::json;

constexpr const char* kGuestRoot = "/rootfs";

// Reaching the host's limit crashes gVisor, so it is only a backstop behind the guest's own.
constexpr std::uint64_t kOwnTasks = 512;
constexpr std::uint64_t kHostTasksPerProcess = 32;

json::object mount_json(std::string_view type, std::string_view path, json::array options) {
  return {{"type", type}, {"source", type}, {"destination", path}, {"options", std::move(options)}};
}

// The supervisor is root inside gVisor, where that means nothing to the host, and starts the
// script as another user.
std::string oci_config(const Limits& limits) {
  const std::string owner = std::to_string(guest::kScriptId);
  json::array mounts;
  mounts.push_back(mount_json("proc", "/proc", {}));
  for (const char* path : kScratchPaths) {
    const std::string size = "size=" + std::to_string(limits.disk_bytes);
    mounts.push_back(mount_json(
        "tmpfs", path, {"nosuid", "nodev", "mode=755", "uid=" + owner, "gid=" + owner, size}));
  }
  json::array namespaces;
  for (const char* type : {"pid", "network", "ipc", "uts", "mount"}) {
    namespaces.push_back(json::object{{"type", type}});
  }
  const json::array capabilities{"CAP_SETUID", "CAP_SETGID"};
  json::object process{{"cwd", "/"}, {"noNewPrivileges", true}};
  process["args"].emplace_array().emplace_back(guest::kSupervisorPath);
  process["user"] = json::object{{"uid", 0}, {"gid", 0}};
  process["capabilities"] = json::object{
      {"bounding", capabilities}, {"permitted", capabilities}, {"effective", capabilities}};

  json::object config{{"ociVersion", "1.0.2"}, {"hostname", "sandbox"}};
  // Bubblewrap has made it read-only. Asked to as well, runsc fails on a nosuid mount.
  config["root"] = json::object{{"path", kGuestRoot}};
  config["process"] = std::move(process);
  config["mounts"] = std::move(mounts);
  config["linux"] = json::object{{"namespaces", std::move(namespaces)}};
  return json::serialize(config);
}

}  // namespace

Launch plan_gvisor(const RootFilesystem& filesystem, const Limits& limits,
                   keeper::Mechanism /*mechanism*/) {
  const auto runsc = find_program("runsc");
  if (!runsc) {
    throw Refusal(
        Refusal::Reason::isolation,
        "gVisor not found: install runsc (sudo apt-get install bubblewrap runsc), or lower "
        "the minimum isolation to container for code that you trust more");
  }
  Launch launch{.host_tasks = kOwnTasks + kHostTasksPerProcess * limits.processes};
  Bubblewrap& command = launch.command;
  const std::string root = kGuestRoot;
  command.add({"--tmpfs", root});
  command.add_root(filesystem, root);
  command.add_file(root + guest::kStatShimPath, embedded::stat_shim());
  for (const char* path : {"/proc", "/sys", "/dev", "/tmp", guest::kWorkspace}) {
    command.add({"--dir", root + path});
  }
  command.add({"--remount-ro", root, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"});

  // runsc's own view: it may be linked dynamically.
  RootFilesystem libraries;
  for (const char* path : {"/usr/lib", "/usr/lib64", "/lib", "/lib64"}) libraries.mirror(path);
  libraries.mount(*runsc, "/gvisor/runsc");
  // Newer releases keep parts of themselves beside it.
  libraries.mount(fs::canonical(*runsc).replace_filename("gvisor-bin"), "/gvisor/gvisor-bin");
  command.add_root(libraries, "");
  command.add_file("/bundle/config.json", oci_config(limits));
  command.add({"--", "/gvisor/runsc", "--root=/tmp/state", "--rootless", "--network=none",
               "--ignore-cgroups", "--overlay2=none", "run", "--bundle=/bundle", "sandbox"});
  return launch;
}

}  // namespace importgate
