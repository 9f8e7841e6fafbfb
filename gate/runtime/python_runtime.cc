#include "gate/runtime/python_runtime.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <filesystem>

#include "gate/base/posix.h"
#include "gate/runtime/python_commands.h"
#include "gate/runtime/python_interpreter.h"
#include "gate/runtime/python_preload.h"

namespace importgate {

namespace embedded {
std::string_view batch_server();
std::string_view importgate_autoreload();
std::string_view importgate_await();
std::string_view importgate_batch();
std::string_view importgate_displays();
std::string_view importgate_entropy();
std::string_view importgate_exit();
std::string_view importgate_figures();
std::string_view importgate_fonts();
std::string_view importgate_formats();
std::string_view importgate_functions();
std::string_view importgate_guard();
std::string_view importgate_history();
std::string_view importgate_ipython();
std::string_view importgate_libraries();
std::string_view importgate_magics();
std::string_view importgate_packages();
std::string_view importgate_plain_data();
std::string_view importgate_pretty();
std::string_view importgate_session();
std::string_view importgate_template();
std::string_view importgate_warm();
std::string_view sitecustomize();
}  // namespace embedded

namespace {

namespace fs = std::filesystem;

// A venv is rebuilt here, so that the project folder around it stays out of sight.
constexpr const char* kVenv = "/importgate/venv";
constexpr const char* kMovedPrefix = "/importgate/python";

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// A venv holds a link to its interpreter, or a copy.
fs::path real_program(const Interpreter& python) {
  const fs::path real = fs::canonical(python.executable);
  const fs::path original = python.prefix / "bin" / python.library_name;
  const bool is_copy = is_present(real.parent_path().parent_path() / "pyvenv.cfg");
  return is_copy && is_present(original) ? fs::canonical(original) : real;
}

// Mounts only what an interpreter needs of its prefix, which may be as wide as a home folder.
// Gives the program's path in the sandbox.
fs::path add_installation(const Interpreter& python, Runtime& runtime) {
  const bool is_moved = is_reserved_in_sandbox(python.prefix);
  const fs::path prefix = is_moved ? kMovedPrefix : python.prefix;
  const bool is_conda = is_present(python.prefix / "conda-meta");
  std::vector<std::string> parts{"lib", "lib64"};
  if (is_conda) parts.insert(parts.end(), {"share/zoneinfo", "etc/fonts", "fonts"});
  for (const std::string& part : parts) {
    runtime.filesystem.mount(python.prefix / part, prefix / part);
  }
  if (is_conda) {
    runtime.font_folders.insert(runtime.font_folders.end(),
                                {python.prefix / "fonts", python.prefix / "etc/fonts"});
  }
  // Conda's programs find their libraries wherever they are, but their data only where they were
  // installed. Other builds look for their libraries where they were built.
  if (is_moved) {
    runtime.environment.push_back(
        is_conda ? fmt::format("PYTHONTZPATH={}/share/zoneinfo:/usr/share/zoneinfo", kMovedPrefix)
                 : fmt::format("LD_LIBRARY_PATH={}/lib", kMovedPrefix));
  }
  const fs::path real = real_program(python);
  runtime.sources.insert(runtime.sources.end(),
                         {python.found_as, python.executable, real,
                          python.prefix / "lib" / python.library_name / "os.py"});
  fs::path program = prefix / "bin" / real.filename();
  runtime.filesystem.mount(real, program);
  return program;
}

void add_packages(const Interpreter& python, const fs::path& program, bool has_commands,
                  Runtime& runtime) {
  const fs::path venv = python.executable.parent_path().parent_path();
  const auto settings = read_small_file(venv / "pyvenv.cfg");
  const bool sees_base =
      !settings || RE2::PartialMatch(*settings, R"((?mi)^include-system-site-packages\s*=\s*true)");
  const fs::path packages = fs::path("lib") / python.library_name / "site-packages";
  std::vector<std::string> folders = sees_base ? python.site_folders : std::vector<std::string>();
  if (settings) folders.push_back(venv / packages);
  runtime.sources.insert(runtime.sources.end(), folders.begin(), folders.end());
  runtime.sources.push_back(venv / "pyvenv.cfg");
  runtime.packages = std::make_shared<InstalledPackages>(std::move(folders));
  // The system's own folders of programs are mounted whole.
  if (const fs::path commands = (settings ? venv : python.prefix) / "bin";
      has_commands && (!runtime.filesystem.host_path_of(commands) || settings)) {
    runtime.sources.push_back(commands);
    add_python_commands(commands, settings.has_value(), kVenv, runtime);
  }
  if (!settings) return;

  runtime.filesystem.mount(venv / packages, kVenv / packages);
  runtime.filesystem.files.push_back({fmt::format("{}/pyvenv.cfg", kVenv),
                                      fmt::format("home = {}\ninclude-system-site-packages = {}\n",
                                                  program.parent_path().string(), sees_base)});
}

void add_bytecode(const Interpreter& python, const std::string& home, Runtime& runtime) {
  std::vector<std::string> folders = runtime.packages->folders();
  folders.push_back(python.prefix / "lib" / python.library_name);
  const BytecodeFolder& folder =
      runtime.bytecode.emplace(home, python.executable, std::move(folders), python.version);
  runtime.sources.push_back(folder.marker());
  if (is_present(folder.marker())) runtime.filesystem.mount(folder.files(), kBytecodeFolder);
}

void add_start_up_module(RootFilesystem& filesystem, const StartUpModule& module) {
  filesystem.carried.push_back(
      {fmt::format("{}/{}.py", kStartUpFolder, module.name), module.source});
}

Runtime find_python(const RuntimeOptions& options, int cancel_fd) {
  // Compiling these would be a good part of every cold start.
  const std::vector<StartUpModule> in_every_run{{"sitecustomize", embedded::sitecustomize()},
                                                {"importgate_guard", embedded::importgate_guard()}};
  const Interpreter python =
      describe_interpreter(options.python, in_every_run, options.cache, cancel_fd);
  const std::string programs = fmt::format("{}/bin", kVenv);
  Runtime runtime = system_runtime(programs);
  runtime.name = "python";
  runtime.version = python.version;
  runtime.host_program = python.executable;

  const fs::path program = add_installation(python, runtime);
  add_packages(python, program, options.has_commands, runtime);
  if (const std::string& home = options.cache.bytecode_home; !home.empty()) {
    add_bytecode(python, home, runtime);
  }
  for (const char* name : {"/python", "/python3"}) {
    runtime.filesystem.links.push_back({programs + name, program});
  }
  for (const StartUpModule& module : in_every_run) add_start_up_module(runtime.filesystem, module);
  for (const auto& [name, bytes] : python.bytecode) {
    runtime.filesystem.files.push_back(
        {fmt::format("{}/__pycache__/{}", kStartUpFolder, name), bytes});
  }
  const std::vector<StartUpModule> loaded_when_needed{
      {"importgate_batch", embedded::importgate_batch()},
      {"importgate_displays", embedded::importgate_displays()},
      {"importgate_figures", embedded::importgate_figures()},
      {"importgate_fonts", embedded::importgate_fonts()},
      {"importgate_formats", embedded::importgate_formats()},
      {"importgate_functions", embedded::importgate_functions()},
      {"importgate_ipython", embedded::importgate_ipython()},
      {"importgate_libraries", embedded::importgate_libraries()},
      {"importgate_plain_data", embedded::importgate_plain_data()},
      {"importgate_pretty", embedded::importgate_pretty()},
  };
  for (const StartUpModule& module : loaded_when_needed) {
    add_start_up_module(runtime.filesystem, module);
  }
  runtime.filesystem.carried.push_back({"/importgate/batch-server.so", embedded::batch_server()});
  runtime.argv = {programs + "/python"};
  runtime.environment.insert(runtime.environment.end(),
                             {fmt::format("PYTHONPATH={}", kStartUpFolder), "PYTHONUNBUFFERED=1",
                              fmt::format("PYTHON_CPU_COUNT={}", kDefaultCores),
                              "PYTHONDONTWRITEBYTECODE=1", "PYTHONNOUSERSITE=1", "MPLBACKEND=agg"});
  return runtime;
}

void add_preload(const InterpreterOptions& options, InterpreterRole role, GuestImage& image) {
  const Preload& preload = *options.preload;
  const bool is_run = options.use == Use::run;
  const bool is_template = role != InterpreterRole::runs_code;
  if (!is_run && !is_template && preload.packages.empty()) return;
  // A session may write a module of any name, which a module that is loaded would then hide.
  ModuleNames standard;
  if (is_run)
    standard = is_template && !preload.is_lean() ? quiet_standard_modules() : preload.standard;
  std::vector<std::string>& variables = image.setup.interpreter_environment;
  variables.push_back(fmt::format("IMPORTGATE_PRELOAD={};{}", fmt::join(standard, " "),
                                  fmt::join(preload.packages, " ")));
  add_start_up_module(image.filesystem, {"importgate_warm", embedded::importgate_warm()});
  add_start_up_module(image.filesystem, {"importgate_exit", embedded::importgate_exit()});
  if (is_run && preload.is_well_known) variables.emplace_back("IMPORTGATE_QUICK_EXIT=1");
  if (is_template || preload.serves_batch) {
    const char* copies = role == InterpreterRole::is_saved ? "restored" : "forked";
    variables.push_back(fmt::format("IMPORTGATE_TEMPLATE={}", is_template ? copies : "batch"));
    add_start_up_module(image.filesystem, {"importgate_entropy", embedded::importgate_entropy()});
    add_start_up_module(image.filesystem, {"importgate_template", embedded::importgate_template()});
  }
}

// For the shell's programs too.
void add_package_folder(GuestImage& image) {
  add_start_up_module(image.filesystem, {"importgate_packages", embedded::importgate_packages()});
  // A venv need not have pip, and that of the host would lack the folder.
  constexpr const char* kPipFolder = "/importgate/pip";
  for (const char* name : {"pip", "pip3"}) {
    image.filesystem.carried.push_back(
        {fmt::format("{}/{}", kPipFolder, name),
         "#!/bin/sh\nexec /importgate/venv/bin/python -m pip \"$@\"\n"});
  }
  std::vector<std::string>& variables = image.setup.environment;
  for (std::string& variable : variables) {
    if (!variable.starts_with("PATH=")) continue;
    variable.insert(variable.find('=') + 1,
                    fmt::format("{}/bin:{}:", guest::kPackageFolder, kPipFolder));
  }
  variables.insert(variables.end(),
                   {fmt::format("IMPORTGATE_PACKAGES={}", guest::kPackageFolder),
                    "PIP_NO_CACHE_DIR=1", "PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_INPUT=1"});
}

// sitecustomize.py reads the variables.
void prepare(const InterpreterOptions& options, InterpreterRole role, GuestImage& image) {
  std::vector<std::string>& variables = image.setup.interpreter_environment;
  variables.emplace_back("IMPORTGATE_DISPLAYS=1");
  if (options.imports_only_source) variables.emplace_back("IMPORTGATE_SOURCE_ONLY=1");
  if (options.is_guarded) variables.emplace_back("IMPORTGATE_GUARD=1");
  if (options.use == Use::session) {
    const std::vector<StartUpModule> for_cells{
        {"importgate_autoreload", embedded::importgate_autoreload()},
        {"importgate_await", embedded::importgate_await()},
        {"importgate_history", embedded::importgate_history()},
        {"importgate_magics", embedded::importgate_magics()},
        {"importgate_session", embedded::importgate_session()},
    };
    for (const StartUpModule& module : for_cells) add_start_up_module(image.filesystem, module);
    image.setup.argv.push_back(fmt::format("{}/importgate_session.py", kStartUpFolder));
    if (options.imports_only_source) variables.emplace_back("IMPORTGATE_SCAN_MODULES=1");
  }
  // For a `node` that the script starts, from release 22.21.
  if (options.proxy) image.setup.environment.emplace_back("NODE_USE_ENV_PROXY=1");
  if (options.installs_packages) add_package_folder(image);
  if (options.preload) add_preload(options, role, image);
}

}  // namespace

const Driver& python_driver() {
  static constexpr Driver kDriver{.probe = "print(6 * 7)",
                                  .has_guard = true,
                                  .can_be_copied = true,
                                  .find = find_python,
                                  .preload_for = python_preload_for,
                                  .prepare = prepare};
  return kDriver;
}

}  // namespace importgate
