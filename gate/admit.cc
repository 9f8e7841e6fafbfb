#include "gate/admit.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <climits>
#include <filesystem>
#include <set>

#include "analyzer/check.h"
#include "analyzer/languages/ecosystem.h"
#include "analyzer/languages/front_ends.h"
#include "analyzer/policy/spelling.h"
#include "analyzer/report/safe_text.h"
#include "gate/base/text.h"
#include "gate/guest/protocol.h"
#include "gate/refusal.h"
#include "gate/services/call_text.h"
#include "gate/units.h"
#include "gate/variables.h"

namespace importgate {
namespace {

constexpr std::size_t kMaxPathBytes = 1024;
// Linux takes no longer argument or variable.
constexpr std::size_t kMaxSettingBytes = 120 << 10;
constexpr std::size_t kMaxSettingsBytes = 512 << 10;
constexpr std::size_t kMaxSettings = 4096;
constexpr std::size_t kMaxFunctions = 1024;
constexpr std::string_view kLargeDataAdvice = "A mount takes data of any size";

[[noreturn]] void refuse(const std::string& message) {
  throw Refusal(Refusal::Reason::request, message);
}

template <typename Value, typename Show>
void check_range(std::string_view limit, Value value, Value least, Value most, Show show) {
  if (value < least || value > most) {
    refuse(fmt::format("the {} must be between {} and {}, not {}", limit, show(least), show(most),
                       show(value)));
  }
}

void check_inputs(const Request& request) {
  if (request.inputs.size() > kMaxInputs) {
    refuse(
        fmt::format("there are {} input files; the most is {}", request.inputs.size(), kMaxInputs));
  }
  std::set<std::string_view> paths{request.script.path};
  std::set<std::string_view> folders;
  for (const File& input : request.inputs) {
    if (input.is_folder) folders.insert(input.path);
    if (!paths.insert(input.path).second) {
      refuse(fmt::format("two files would be at '{}' in the workspace", input.path));
    }
  }
  for (const std::string_view path : paths) {
    for (auto slash = path.find('/'); slash != std::string_view::npos;
         slash = path.find('/', slash + 1)) {
      if (paths.contains(path.substr(0, slash)) && !folders.contains(path.substr(0, slash))) {
        refuse(fmt::format("'{}' would be both a file and a folder", path.substr(0, slash)));
      }
    }
  }
  check_input_size(request);
}

void check_variable_name(const std::string& name, bool is_scanned) {
  static const RE2 kName("[A-Za-z_][A-Za-z0-9_]*");
  if (!RE2::FullMatch(name, kName)) {
    refuse(backticked(name) +
           " cannot name a variable: use ASCII letters, digits and _, and no digit first");
  }
  if (is_scanned && bypasses_the_scan(name)) {
    refuse(fmt::format("the variable {} cannot be set: it could load code that was not scanned",
                       backticked(name)));
  }
}

void check_invocation(const Invocation& invocation, bool is_scanned) {
  std::size_t total = 0;
  const auto check = [&](const std::string& what, const std::string& text) {
    if (text.find('\0') != std::string::npos) refuse(what + " holds a NUL");
    if (text.size() > kMaxSettingBytes) {
      refuse(fmt::format("{} is longer than {}: pass it as standard input or a file", what,
                         format_size(kMaxSettingBytes)));
    }
    total += text.size();
  };
  std::size_t count = 0;
  for (const std::string& argument : invocation.arguments) {
    check(fmt::format("argument {}", ++count), argument);
  }
  for (const auto& [name, value] : invocation.variables) {
    check_variable_name(name, is_scanned);
    check("the variable " + backticked(name), name + value);
  }
  if (invocation.functions.size() > kMaxFunctions) {
    refuse(fmt::format("there are {} functions; the most is {}", invocation.functions.size(),
                       kMaxFunctions));
  }
  for (const std::string& name : invocation.functions) {
    if (is_function_name(name)) continue;
    refuse(backticked(name) +
           " cannot name a function: use up to 128 ASCII letters, digits and _, with no digit or "
           "__ first");
  }
  if (count + invocation.variables.size() > kMaxSettings || total > kMaxSettingsBytes) {
    refuse(fmt::format("there may be {} arguments and variables, of {} together", kMaxSettings,
                       format_size(kMaxSettingsBytes)));
  }
}

// Tools and models know the workspace by its place in the sandbox too.
std::string without_workspace(std::string_view path) {
  const std::string_view root = guest::kWorkspace;
  return is_within(path, root) ? "." + std::string(path.substr(root.size())) : std::string(path);
}

}  // namespace

void check_input_size(const Request& request) {
  std::uint64_t total = 0;
  std::uint64_t held = request.invocation.standard_input.size();
  std::uint64_t longest_input = held;
  for (const std::string& input : request.batch_inputs) {
    held += input.size();
    longest_input = std::max<std::uint64_t>(longest_input, input.size());
  }
  for (const File& input : request.inputs) {
    total += input.size();
    held += input.bytes.size();
  }
  const std::uint64_t disk = request.limits.disk_bytes;
  if (total > disk || longest_input > disk) {
    refuse(fmt::format("the input files hold {}; the most is {}, the disk limit. {}",
                       format_size(std::max<std::uint64_t>(total, held)), format_size(disk),
                       kLargeDataAdvice));
  }
  if (held > kMaxInputBytes) {
    refuse(fmt::format("the input files hold {}; the most is {}. {}", format_size(held),
                       format_size(kMaxInputBytes), kLargeDataAdvice));
  }
}

void check_limits(const Limits& limits) {
  using std::chrono::milliseconds;
  constexpr std::uint64_t kTebibyte = kMebibyte * kMebibyte;
  const auto count = [](std::uint64_t number) { return number; };
  check_range<milliseconds>("timeout", limits.timeout, milliseconds(1), kMaxTimeout,
                            format_seconds);
  check_range<milliseconds>("CPU limit", limits.cpu_time(), milliseconds(1), std::chrono::hours(24),
                            format_seconds);
  check_range("memory limit", limits.memory_bytes, 32 * kMebibyte, kTebibyte, format_size);
  check_range<std::uint64_t>("process limit", limits.processes, 1, 4096, count);
  check_range("disk limit", limits.disk_bytes, kMebibyte, kTebibyte, format_size);
  check_range<std::uint64_t>("output limit", limits.output_bytes, 1, 64 * kMebibyte, format_size);
}

void check_grant_limits(const GrantLimits& limits) {
  const auto count = [](std::uint64_t number) { return number; };
  // The record lists every call.
  check_range<std::uint64_t>("number of calls", limits.calls, 0, 10'000, count);
  check_range<std::chrono::milliseconds>("wait for calls", limits.call_wait, {},
                                         std::chrono::hours(24), format_seconds);
  check_range<std::uint64_t>("number of network connections", limits.connections, 1, 256, count);
}

std::string workspace_path(std::string_view path, std::string_view role) {
  const auto reject = [&](std::string_view fault) {
    refuse(fmt::format("the {} path '{}' {}", role, escape_controls(path.substr(0, kMaxPathBytes)),
                       fault));
  };
  if (path.size() > kMaxPathBytes) reject("is too long");
  if (escape_controls(path) != path) reject("holds a control character or is not UTF-8");
  const std::string relative = without_workspace(path);
  if (relative.starts_with('/')) reject("is absolute: name a path relative to the workspace");
  std::string plain = std::filesystem::path(relative).lexically_normal();
  if (plain.ends_with('/')) plain.pop_back();
  if (is_within(plain, "..")) reject("leaves the workspace");
  if (plain.empty() || plain == ".") reject("names nothing inside the workspace");
  const auto parts = split_fields(plain, '/');
  if (parts.size() > guest::kMaxPathDepth) reject("has too many folders");
  for (const std::string_view part : parts) {
    if (part.size() > NAME_MAX) reject("has a name that is too long");
  }
  return plain;
}

std::string workspace_folder(std::string_view path, std::string_view role) {
  const auto plain = std::filesystem::path(without_workspace(path)).lexically_normal();
  return plain.empty() || plain == "." ? "" : workspace_path(path, role);
}

void admit(Request& request) {
  check_limits(request.limits);
  request.script.path = workspace_path(request.script.path, "script");
  // An interpreter goes by the name, and would load x.pyc as bytecode or x.node as a library.
  if (language_of(request.script.path) != request.language ||
      delivery_of(request.language, request.script.path) == Delivery::never) {
    request.script.path +=
        extension_of(request.script.path) == ".tsx" && request.language == Language::javascript
            ? ".ts"
            : ecosystem_of(request.language).script_extension;
  }
  admit_inputs(request, true);
}

void admit_inputs(Request& request, bool is_scanned) {
  Invocation& invocation = request.invocation;
  check_invocation(invocation, is_scanned);
  invocation.working_folder = workspace_folder(invocation.working_folder, "cwd");
  try {
    for (File& input : request.inputs) input.path = workspace_path(input.path, "input");
  } catch (const Refusal& refusal) {
    throw Refusal(refusal.reason(), refusal.what(), Refusal::Subject::input_path);
  }
  check_inputs(request);
  if (request.artifact_paths.size() > guest::kMaxArtifacts) {
    refuse(fmt::format("there are {} artifact paths; the most is {}", request.artifact_paths.size(),
                       guest::kMaxArtifacts));
  }
  for (std::string& path : request.artifact_paths) path = workspace_path(path, "artifact");
}

}  // namespace importgate
