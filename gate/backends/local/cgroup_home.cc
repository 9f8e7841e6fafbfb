#include "gate/backends/local/cgroup_home.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <vector>

#include "gate/backends/local/cgroup_delegation.h"
#include "gate/base/container_memory.h"
#include "gate/base/posix.h"
#include "gate/base/text.h"

namespace importgate {
namespace {

namespace fs = std::filesystem;

// Holds the processes that were in the delegated cgroup.
constexpr const char* kLeaf = "importgate.host";

bool lists(std::string_view list, char separator, std::string_view word) {
  if (list.ends_with('\n')) list.remove_suffix(1);
  return std::ranges::count(split_fields(list, separator), word) > 0;
}

bool is_writable(const fs::path& folder) {
  return access(folder.c_str(), W_OK) == 0 && access((folder / "cgroup.procs").c_str(), W_OK) == 0;
}

bool lists_our_controllers(const fs::path& file) {
  const std::string controllers = read_small_file(file).value_or("");
  return lists(controllers, ' ', "memory") && lists(controllers, ' ', "pids");
}

// Lines are "ID:CONTROLLERS:PATH".
std::optional<std::string_view> own_cgroup(std::string_view controller, std::string_view cgroups) {
  for (const std::string_view line : split_fields(cgroups, '\n')) {
    const auto fields = split_fields(line, ':');
    if (fields.size() >= 3 && lists(fields[1], ',', controller)) {
      return line.substr(fields[0].size() + fields[1].size() + 2);
    }
  }
  return std::nullopt;
}

// Under v2 only a cgroup with no process of its own can limit its children.
void move_processes_to_leaf(const fs::path& home) {
  mkdir((home / kLeaf).c_str(), 0755);
  const std::string processes = read_small_file(home / "cgroup.procs").value_or("");
  for (const std::string_view pid : split_fields(processes, '\n')) {
    try {
      if (!pid.empty()) write_small_file(home / kLeaf / "cgroup.procs", pid);
    } catch (const std::system_error& error) {
      if (error.code().value() != ESRCH) throw;
    }
  }
}

std::optional<fs::path> prepare_v2(const fs::path& own) {
  // An earlier gate may have moved this process, or its parent.
  fs::path home = own.filename() == kLeaf ? own.parent_path() : own;
  if (!is_writable(home) || !lists_our_controllers(home / "cgroup.controllers")) return {};
  if (!systemd_allows_children(home)) return {};
  if (lists_our_controllers(home / "cgroup.subtree_control")) return home;
  // A process may start a child while it is being moved.
  constexpr int kMostTries = 5;
  for (int tries = 0; tries < kMostTries; ++tries) {
    try {
      move_processes_to_leaf(home);
      write_small_file(home / "cgroup.subtree_control", "+memory +pids");
      return home;
    } catch (const std::system_error& error) {
      if (error.code().value() != EBUSY) break;
    }
  }
  return {};
}

// The process's own cgroup with that controller, and each one above it that can be seen.
std::vector<std::string> enclosing_cgroups(std::string_view controller) {
  const std::string cgroups = read_small_file("/proc/self/cgroup").value_or("");
  const std::string mounts = read_small_file("/proc/self/mountinfo").value_or("");
  auto own = own_cgroup_folder(controller, cgroups, mounts);
  if (!own) own = own_cgroup_folder("", cgroups, mounts);
  std::vector<std::string> folders;
  for (fs::path folder = own.value_or("");
       folder.has_relative_path() && access((folder / "cgroup.procs").c_str(), F_OK) == 0;
       folder = folder.parent_path()) {
    folders.push_back(folder);
  }
  return folders;
}

std::optional<std::uint64_t> cpu_quota_of(const std::string& cgroup) {
  const auto text_of = [&](const char* name) {
    return read_small_file(cgroup + name).value_or("");
  };
  // "QUOTA PERIOD", where no quota is "max" or -1.
  const std::string text =
      text_of("/cpu.max") + text_of("/cpu.cfs_quota_us") + " " + text_of("/cpu.cfs_period_us");
  const auto numbers = words(text);
  if (numbers.size() < 2) return std::nullopt;
  const auto quota = leading_number(numbers[0]);
  const std::uint64_t period = leading_number(numbers[1]).value_or(0);
  return quota && period > 0 ? std::optional((*quota + period - 1) / period) : std::nullopt;
}

}  // namespace

ContainerLimits find_container_limits() {
  ContainerLimits limits;
  for (const std::string& cgroup : enclosing_cgroups("memory")) {
    const auto bytes = memory_limit_of(cgroup);
    if (!bytes || *bytes >= limits.memory_bytes.value_or(UINT64_MAX)) continue;
    limits.memory_cgroup = cgroup;
    limits.memory_bytes = bytes;
  }
  for (const std::string& cgroup : enclosing_cgroups("cpu")) {
    if (const auto cores = cpu_quota_of(cgroup))
      limits.cores = std::min(*cores, limits.cores.value_or(*cores));
  }
  return limits;
}

std::optional<std::string> own_cgroup_folder(std::string_view controller, std::string_view cgroups,
                                             std::string_view mounts) {
  const auto cgroup = own_cgroup(controller, cgroups);
  if (!cgroup || cgroup->starts_with("/..")) return std::nullopt;
  // Lines are "ID PARENT DEVICE ROOT MOUNT-POINT ... - TYPE SOURCE OPTIONS".
  for (const std::string_view line : split_fields(mounts, '\n')) {
    const auto fields = split_fields(line, ' ');
    if (fields.size() < 10) continue;
    const std::string_view type = fields[fields.size() - 3];
    const bool fits = controller.empty()
                          ? type == "cgroup2"
                          : type == "cgroup" && lists(fields.back(), ',', controller);
    const std::string_view root = fields[3] == "/" ? "" : fields[3];
    if (!fits || !is_within(*cgroup, root)) continue;
    const std::string_view below = cgroup->substr(root.size());
    return std::string(fields[4]) + std::string(below == "/" ? "" : below);
  }
  return std::nullopt;
}

keeper::CgroupHome find_cgroup_home() {
  const std::string cgroups = read_small_file("/proc/self/cgroup").value_or("");
  const std::string mounts = read_small_file("/proc/self/mountinfo").value_or("");
  const auto writable_folder = [&](std::string_view controller) {
    const auto folder = own_cgroup_folder(controller, cgroups, mounts);
    return folder && is_writable(*folder) ? folder : std::nullopt;
  };
  const auto memory = writable_folder("memory");
  const auto pids = writable_folder("pids");
  const auto cpu = writable_folder("cpuacct");
  if (memory && pids && cpu) return {LimitMechanism::cgroup_v1, *memory, *pids, *cpu};

  if (const auto own = own_cgroup_folder("", cgroups, mounts)) {
    if (const auto home = prepare_v2(*own)) {
      return {LimitMechanism::cgroup_v2, *home, *home, *home};
    }
  }
  return {};
}

}  // namespace importgate
