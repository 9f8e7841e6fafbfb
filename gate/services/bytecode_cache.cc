#include "gate/services/bytecode_cache.h"

#include <algorithm>

#include "gate/base/text.h"
#include "gate/runtime/python_bytecode.h"

namespace importgate {

namespace embedded {
std::string_view compile_modules();
}

namespace {

constexpr std::size_t kMostModulesAtOnce = 64;
constexpr std::size_t kMostRemembered = 4096;
// What is not compiled by then is left to each script.
constexpr Limits kLimits{.timeout = kStepTime, .output_bytes = 128 * kMebibyte};

// A record is a name, a line break, a size, a line break and the bytes. One that is cut off is
// left.
void store_records(std::string_view records, const BytecodeFolder& folder) {
  while (true) {
    const std::size_t name_end = records.find('\n');
    const std::size_t size_end = records.find('\n', name_end + 1);
    if (size_end == std::string_view::npos) return;
    const auto size = leading_number(records.substr(name_end + 1));
    if (!size || *size > records.size() - size_end - 1) return;
    folder.store(records.substr(0, name_end), records.substr(size_end + 1, *size));
    records.remove_prefix(size_end + 1 + *size);
  }
}

}  // namespace

std::vector<std::string> BytecodeCache::take_new_modules(
    const Runtime& runtime, const Report& report, const std::vector<std::string>& preloaded) {
  const std::lock_guard lock(mutex_);
  if (generation_ < runtime.generation || seen_.size() > kMostRemembered) seen_.clear();
  generation_ = std::max(generation_, runtime.generation);
  std::vector<std::string> names;
  for (const FileReport& file : report.files) {
    for (const Import& import : file.imports) {
      const std::string name = import.module + (import.member.empty() ? "" : ".") + import.member;
      if (import.is_local || std::ranges::count(preloaded, top_level_of(name)) > 0) continue;
      if (names.size() < kMostModulesAtOnce && seen_.insert(name).second) names.push_back(name);
    }
  }
  return names;
}

bool BytecodeCache::fill(const SandboxSpec& asker, const Report& report,
                         const std::vector<std::string>& preloaded, const Starter& start) {
  const Runtime& runtime = *asker.runtime;
  if (!runtime.bytecode) return false;
  const BytecodeFolder& folder = *runtime.bytecode;
  const Invocation invocation{
      .arguments = folder.modules_to_compile(take_new_modules(runtime, report, preloaded))};
  if (invocation.arguments.empty() || !folder.make()) return false;

  const File script{"compile_modules.py", std::string(embedded::compile_modules())};
  const SandboxSpec spec{.backend = asker.backend,
                         .runtime = asker.runtime,
                         .runtime_service = asker.runtime_service,
                         .interpreter = {.script_path = script.path},
                         .memory_bytes = asker.memory_bytes,
                         .processes = kLimits.processes,
                         .disk_bytes = kLimits.disk_bytes};
  const auto result = before_start([&] {
    return value_or_raise(
        start(spec).run({.files = {&script}, .invocation = &invocation}, kLimits));
  });
  const auto* outcome = std::get_if<Outcome>(&result);
  if (outcome != nullptr ? outcome->status == Status::cancelled
                         : !std::get<NotStarted>(result).refusal) {
    const std::lock_guard lock(mutex_);
    seen_.clear();
    throw Interrupted();
  }
  // Without bytecode the script is only slower, and it shows any error of its imports itself.
  if (outcome == nullptr || outcome->status == Status::lost) return false;
  store_records(outcome->out.bytes, folder);
  // A request with more memory may get further.
  if (outcome->status != Status::out_of_memory) folder.note_compiled(invocation.arguments);
  return true;
}

}  // namespace importgate
