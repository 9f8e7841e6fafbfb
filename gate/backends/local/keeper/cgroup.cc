#include "gate/backends/local/keeper/cgroup.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "gate/base/text.h"

namespace importgate::keeper {
namespace {

bool exists(const std::string& path) {
  return access(path.c_str(), F_OK) == 0;
}

}  // namespace

Cgroup::Cgroup(const Plan& plan)
    : is_v2_(plan.cgroups.mechanism == LimitMechanism::cgroup_v2),
      memory_limit_(plan.memory_bytes + plan.headroom_bytes),
      name_(plan.cgroup_name),
      memory_(make_folder(plan.cgroups.memory)),
      cpu_(make_folder(plan.cgroups.cpu)) {
  limit_memory();
  write_small_file(make_folder(plan.cgroups.pids) + "/pids.max", std::to_string(plan.host_tasks));
}

std::string Cgroup::make_folder(const std::string& parent) {
  std::string path = parent + "/" + name_;
  for (const CgroupFolder& folder : folders_) {
    if (folder.path() == path) return path;
  }
  remove_abandoned_cgroups(parent);
  folders_.emplace_back(path);
  return path;
}

std::uint64_t Cgroup::read_counter(const std::string& path, std::string_view key) const {
  Fd& file = counters_[path];
  if (!file) file = open_at(AT_FDCWD, path, O_RDONLY);
  std::array<char, 8192> text;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const ssize_t size = checked(pread(file.get(), text.data(), text.size(), 0), "read " + path);
  const auto number = number_after({text.data(), static_cast<std::size_t>(size)}, key);
  if (!number) throw std::runtime_error("cannot read " + path);
  return *number;
}

void Cgroup::limit_memory() const {
  const std::string limit = std::to_string(memory_limit_);
  // The swap files exist only where the kernel accounts for swap.
  if (is_v2_) {
    write_small_file(memory_ + "/memory.max", limit);
    if (const std::string swap = memory_ + "/memory.swap.max"; exists(swap)) {
      write_small_file(swap, "0");
    }
    return;
  }
  write_small_file(memory_ + "/memory.limit_in_bytes", limit);
  if (const std::string swap = memory_ + "/memory.memsw.limit_in_bytes"; exists(swap)) {
    write_small_file(swap, limit);
  } else {
    write_small_file(memory_ + "/memory.swappiness", "0");
  }
  // TCP buffers have a counter of their own, which runs only once a limit is set.
  write_small_file(memory_ + "/memory.kmem.tcp.limit_in_bytes", limit);
  // A parent that turned the killer off passes that on, and a full sandbox would only hang.
  if (const std::string control = memory_ + "/memory.oom_control";
      read_counter(control, "oom_kill_disable ") != 0) {
    write_small_file(control, "0");
  }
}

void Cgroup::join() const {
  for (const Fd& file : files_for_joining()) checked(write(file.get(), "0", 1), "join the cgroup");
}

std::vector<Fd> Cgroup::files_for_joining() const {
  std::vector<Fd> files;
  for (const CgroupFolder& folder : folders_) {
    // Under v1, `tasks` spares the wait of some milliseconds that `cgroup.procs` has.
    const std::string path = folder.path() + (is_v2_ ? "/cgroup.procs" : "/tasks");
    if (!files.emplace_back(open_at(AT_FDCWD, path, O_WRONLY))) throw_errno("open " + path);
  }
  return files;
}

// Cached files are left out: they belong to whoever read them first.
std::uint64_t Cgroup::memory_in_use() {
  const std::string stat = memory_ + "/memory.stat";
  const std::uint64_t all =
      read_counter(memory_ + (is_v2_ ? "/memory.current" : "/memory.usage_in_bytes")) +
      read_counter(stat, "shmem ");
  return all - std::min(all, read_counter(stat, is_v2_ ? "file " : "cache "));
}

std::uint64_t Cgroup::all_time_peak() const {
  const std::string path = memory_ + "/memory.peak";
  return exists(path) ? read_counter(path) : 0;
}

// Most kernels cannot reset the peak under v2. Until it is passed, the samples stand in for it.
void Cgroup::restart_peak() {
  if (!is_v2_) return write_small_file(memory_ + "/memory.max_usage_in_bytes", "0");
  earlier_peak_ = all_time_peak();
}

Reading Cgroup::read() {
  using std::chrono::microseconds;
  if (is_v2_) {
    const std::uint64_t peak = all_time_peak();
    return {microseconds(read_counter(cpu_ + "/cpu.stat", "usage_usec ")),
            peak > earlier_peak_ ? peak : read_counter(memory_ + "/memory.current"), false,
            read_counter(memory_ + "/memory.events", "oom_kill ")};
  }
  std::uint64_t held = read_counter(memory_ + "/memory.kmem.tcp.usage_in_bytes");
  if (held > 0) {
    const std::string stat = memory_ + "/memory.stat";
    held += read_counter(stat, "rss ") + read_counter(stat, "shmem ");
  }
  return {microseconds(read_counter(cpu_ + "/cpuacct.usage") / 1000),
          std::max(held, read_counter(memory_ + "/memory.max_usage_in_bytes")),
          held > memory_limit_, read_counter(memory_ + "/memory.oom_control", "oom_kill ")};
}

}  // namespace importgate::keeper
