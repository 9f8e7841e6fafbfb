#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "gate/base/posix.h"
#include "gate/base/text.h"

namespace importgate {

struct ProcessStat {
  pid_t parent = 0;
  std::uint64_t own_ticks = 0;
  std::uint64_t children_ticks = 0;
  // 'Z' for a zombie, 'T' if it is stopped.
  char state = '?';
};

// Reads PID/stat below an open /proc. Nothing if the process has gone.
inline std::optional<ProcessStat> read_process_stat(int proc, const std::string& pid) {
  const std::string text = read_small_file(proc, pid + "/stat").value_or("");
  // A process chooses its own name, brackets and all, so fields are counted from the last one.
  const std::size_t name_end = text.rfind(')');
  if (name_end == std::string::npos) return std::nullopt;
  const auto fields = split_fields(std::string_view(text).substr(name_end), ' ');
  // Numbered as in proc_pid_stat(5), where the name is field 2.
  const auto field = [&](std::size_t number) {
    return number - 2 < fields.size() ? leading_number(fields[number - 2]).value_or(0) : 0;
  };
  return ProcessStat{static_cast<pid_t>(field(4)), field(14) + field(15), field(16) + field(17),
                     fields.size() > 1 && !fields[1].empty() ? fields[1].front() : '?'};
}

}  // namespace importgate
