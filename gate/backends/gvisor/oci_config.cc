#include "gate/backends/gvisor/oci_config.h"

#include <unistd.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

namespace importgate {
namespace {

namespace json = boost::json;

json::object mount_json(std::string_view type, std::string_view path, json::array options) {
  return {{"type", type}, {"source", type}, {"destination", path}, {"options", std::move(options)}};
}

json::array oci_mounts(const SandboxSpec& spec, const std::vector<guest::PrivateMount>& wanted) {
  using Kind = guest::PrivateMount::Kind;
  const std::string owner = std::to_string(maps_script_to_root(spec) ? 0 : guest::kScriptId);
  json::array mounts;
  for (const auto& [kind, path, size_bytes] : wanted) {
    switch (kind) {
      case Kind::proc:
        mounts.push_back(mount_json("proc", path, {}));
        break;
      case Kind::scratch:
        mounts.push_back(mount_json("tmpfs", path,
                                    {"nosuid", "nodev", "mode=755", "uid=" + owner, "gid=" + owner,
                                     "size=" + std::to_string(size_bytes)}));
        break;
      // gVisor makes its own devices, its /proc tells nothing of the host, and its file server
      // opens no socket or FIFO.
      case Kind::overlay:
      case Kind::devices:
      case Kind::masked:
        break;
    }
  }
  for (const MountSource& source : spec.mounts) {
    json::object mount =
        mount_json("bind", source.path(), {"rbind", "rprivate", "ro", "nosuid", "nodev", "noexec"});
    mount["source"] = kMountSources + source.path();
    mounts.push_back(std::move(mount));
  }
  return mounts;
}

}  // namespace

bool maps_script_to_root(const SandboxSpec& spec) {
  return !spec.mounts.empty() && geteuid() != 0;
}

// The supervisor is root inside gVisor, where that means nothing to the host, and starts the
// script as another user.
std::string oci_config(const SandboxSpec& spec, const std::vector<guest::PrivateMount>& mounts) {
  json::array namespaces;
  for (const char* type : {"pid", "network", "ipc", "uts", "mount"}) {
    namespaces.push_back(json::object{{"type", type}});
  }
  json::array capabilities{"CAP_SETUID", "CAP_SETGID"};
  if (maps_script_to_root(spec))
    capabilities.insert(capabilities.end(), {"CAP_CHOWN", "CAP_SETFCAP"});
  json::object process{{"cwd", "/"}, {"noNewPrivileges", true}};
  process["args"].emplace_array().emplace_back(guest::kSupervisorPath);
  process["user"] = json::object{{"uid", 0}, {"gid", 0}};
  process["capabilities"] = json::object{
      {"bounding", capabilities}, {"permitted", capabilities}, {"effective", capabilities}};

  json::object config{{"ociVersion", "1.0.2"}, {"hostname", "sandbox"}};
  // Bubblewrap has made it read-only. Asked to as well, runsc fails on a nosuid mount.
  config["root"] = json::object{{"path", kGuestRoot}};
  config["process"] = std::move(process);
  config["mounts"] = oci_mounts(spec, mounts);
  config["linux"] = json::object{{"namespaces", std::move(namespaces)}};
  return json::serialize(config);
}

}  // namespace importgate
