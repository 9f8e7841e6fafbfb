#include "gate/runtime/node_runtime.h"

#include <fmt/format.h>

#include <filesystem>

#include "analyzer/languages/front_ends.h"
#include "gate/base/channel.h"
#include "gate/base/text.h"
#include "gate/refusal.h"
#include "gate/runtime/host_program.h"
#include "gate/runtime/node_packages.h"

namespace importgate {

namespace embedded {
std::string_view await_script();
std::string_view detect_modules();
std::string_view host_functions();
std::string_view import_typescript();
std::string_view module_format();
std::string_view require_typescript();
std::string_view use_proxy();
}  // namespace embedded

namespace {

namespace fs = std::filesystem;

constexpr const char* kMovedPrefix = "/importgate/node";

[[noreturn]] void refuse(std::string_view cause) {
  throw Refusal(Refusal::Reason::environment,
                fmt::format("cannot run JavaScript: {}. Install Node 18 or later (sudo apt-get "
                            "install nodejs)",
                            cause));
}

Runtime find_node(const RuntimeOptions& options, int cancel_fd) {
  const auto found = find_program("node");
  if (!found) refuse("there is no `node` on PATH");
  std::string answer;
  try {
    answer = ask_program(
        {*found, "-e", "process.stdout.write(process.versions.node + '\\0' + process.execPath)"},
        cancel_fd);
  } catch (const Interrupted&) {
    throw;
  } catch (const std::runtime_error& error) {
    refuse(error.what());
  }
  const auto facts = split_fields(answer, '\0');
  if (facts.size() != 2 || !fs::exists(facts[1])) refuse("`node` does not answer as Node does");

  const fs::path host_program = fs::canonical(facts[1]);
  const fs::path host_prefix = host_program.parent_path().parent_path();
  const fs::path prefix = is_reserved_in_sandbox(host_program) ? kMovedPrefix : host_prefix;
  const fs::path program = prefix / host_program.lexically_relative(host_prefix);
  Runtime runtime = system_runtime(program.parent_path());
  runtime.name = "node";
  runtime.version = facts[0];
  runtime.host_program = host_program;
  runtime.filesystem.mount(host_program, program);
  // Only conda's build keeps libraries of its own beside it.
  if (fs::exists(host_prefix / "conda-meta")) {
    runtime.filesystem.mount(host_prefix / "lib", prefix / "lib");
  }
  const std::string start_up = fmt::format("{}/await_script.cjs", kStartUpFolder);
  runtime.filesystem.carried.push_back({start_up, embedded::await_script()});
  for (const auto& [name, bytes] : {std::pair("host_functions.cjs", embedded::host_functions()),
                                    std::pair("module_format.cjs", embedded::module_format()),
                                    std::pair("detect_modules.mjs", embedded::detect_modules())}) {
    runtime.filesystem.carried.push_back({fmt::format("{}/{}", kStartUpFolder, name), bytes});
  }
  runtime.argv = {program, "--require", start_up};
  runtime.sources = {*found, host_program};
  if (options.node_modules.empty()) return runtime;
  const auto packages = find_node_modules(options.node_modules);
  if (!packages) {
    throw Refusal(Refusal::Reason::environment,
                  "cannot run JavaScript: the folder of --node-modules is gone");
  }
  runtime.node_modules = *packages;
  runtime.filesystem.mount(*packages, kNodeModules);
  // Each package manager rewrites one of these at every installation.
  for (const char* record :
       {"", ".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"}) {
    runtime.sources.push_back(*packages / record);
  }
  return runtime;
}

void prepare_node(const InterpreterOptions& options, InterpreterRole /*role*/, GuestImage& image) {
  std::vector<std::string>& argv = image.setup.argv;
  const auto load = [&](const char* flag, std::string_view name, std::string_view bytes) {
    const std::string path = fmt::format("{}/{}", kStartUpFolder, name);
    image.filesystem.carried.push_back({path, bytes});
    argv.insert(argv.begin() + 1, {flag, path});
  };
  if (delivery_of(Language::javascript, options.script_path) == Delivery::translated) {
    // The only way to hook `import` that every Node from 18 on has.
    load("--experimental-loader", "import_typescript.mjs", embedded::import_typescript());
    load("--require", "require_typescript.cjs", embedded::require_typescript());
  }
  if (options.proxy) load("--require", "use_proxy.cjs", embedded::use_proxy());
}

}  // namespace

const Driver& node_driver() {
  static constexpr Driver kDriver{
      .probe = "console.log(6 * 7)",
      .has_guard = false,
      .can_be_copied = false,
      .find = find_node,
      .preload_for = [](const Request&, const Report&,
                        InstalledPackages&) { return std::optional(Preload()); },
      .prepare = prepare_node};
  return kDriver;
}

}  // namespace importgate
