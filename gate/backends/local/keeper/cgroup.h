// One sandbox's cgroup, under v1 or v2.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "gate/backends/local/cgroup_folder.h"
#include "gate/backends/local/keeper/meter.h"
#include "gate/backends/local/keeper/protocol.h"
#include "gate/base/posix.h"

namespace importgate::keeper {

class Cgroup : public Meter {
 public:
  // Also removes the cgroups of keepers that were killed.
  explicit Cgroup(const Plan& plan);

  // Moves the calling process, which must have one thread, inside.
  void join() const;
  // A process with one thread joins the cgroup by writing "0" to each of these.
  std::vector<Fd> files_for_joining() const;
  Reading read() override;
  void restart_peak() override;
  std::uint64_t memory_in_use() override;

 private:
  std::string make_folder(const std::string& parent);
  void limit_memory() const;
  // With an empty key, the file's first number. The file stays open, as it is read often.
  std::uint64_t read_counter(const std::string& path, std::string_view key = "") const;
  // Under v2. It is 0 before Linux 5.19.
  std::uint64_t all_time_peak() const;

  bool is_v2_;
  std::uint64_t memory_limit_;
  std::string name_;
  std::vector<CgroupFolder> folders_;
  std::string memory_;
  std::string cpu_;
  mutable std::map<std::string, Fd> counters_;
  std::uint64_t earlier_peak_ = 0;
};

}  // namespace importgate::keeper
