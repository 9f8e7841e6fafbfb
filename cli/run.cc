// importgate run FILE|-
#include <algorithm>
#include <array>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <cerrno>
#include <functional>
#include <memory>
#include <span>

#include "analyzer/policy/spelling.h"
#include "analyzer/report/safe_text.h"
#include "cli/command.h"
#include "cli/gate_options.h"
#include "cli/limit_options.h"
#include "cli/output.h"
#include "cli/policy_options.h"
#include "cli/run/ending.h"
#include "cli/run/host_files.h"
#include "cli/run/live_output.h"
#include "cli/run/stop_signals.h"
#include "cli/runtime_cache.h"
#include "gate/admit.h"
#include "gate/gate.h"
#include "gate/result_json.h"

namespace importgate::cli {
namespace {

struct RunOptions {
  std::string script;
  std::string format = "text";
  std::optional<NamedLanguage> language;
  lint::PolicyOptions policy;
  std::string floor{name_of(kDefaultFloor)};
  std::string python = kDefaultPython;
  std::string node_modules;
  Limits limits;
  GrantLimits grant_limits;
  std::vector<std::string> files;
  std::vector<std::string> mounts;
  std::optional<std::string> standard_input;
  std::vector<std::string> arguments;
  std::vector<std::string> variables;
  std::vector<std::string> artifacts;
  std::string out;
  bool is_warm = false;
};

bool save_artifacts(const std::string& folder, std::span<const File> artifacts) {
  bool saved_all = true;
  for (const File& artifact : artifacts) {
    try {
      save_artifact(folder, artifact);
    } catch (const std::system_error& error) {
      print_error(error.what());
      saved_all = false;
    }
  }
  return saved_all;
}

Invocation load_invocation(const RunOptions& options) {
  if (options.standard_input == "-" && options.script == "-") {
    throw std::runtime_error("--stdin -: standard input already holds the script");
  }
  Invocation invocation{
      .arguments = options.arguments,
      .watches_stdin = !options.standard_input && options.script != "-" && is_stdin_redirected()};
  if (options.standard_input)
    invocation.standard_input = load_standard_input(*options.standard_input);
  for (const std::string& variable : options.variables) {
    const std::size_t equals = variable.find('=');
    if (equals == std::string::npos) {
      throw std::runtime_error("--env: " + backticked(variable) +
                               " has no value: write NAME=VALUE");
    }
    invocation.variables[variable.substr(0, equals)] = variable.substr(equals + 1);
  }
  return invocation;
}

bool lets_scripts_start_programs(const Policy& policy) {
  constexpr std::array kWays{
      "subprocess", "subprocess.run", "subprocess.Popen", "subprocess.check_output",
      "os.system",  "os.popen",       "os.execvp",        "asyncio.create_subprocess_exec"};
  return policy.mode(Language::python) == Mode::none ||
         std::ranges::any_of(
             kWays, [&](const char* name) { return policy.match(Language::python, name).allowed; });
}

// curl and git show no more of a refused tunnel than its status.
void explain_network(const NetworkLog& log) {
  for (const NetworkUse& use : log.uses) {
    if (use.decision != NetworkDecision::allowed) print_error(use.cause);
  }
}

// For a user who has left a choice at its default, and met that default's limit.
void suggest_flags(const RunOptions& options, const Result& result) {
  if (result.refusal && result.refusal->reason() == Refusal::Reason::policy &&
      !options.policy.policy) {
    print_error(
        "the policy was `standard`: --allow NAME adds a module, and --policy agent allows "
        "installed packages and files");
  }
  const std::string& errors = result.outcome.err.bytes;
  const std::size_t last_line = errors.rfind('\n', errors.size() - 2) + 1;
  if (options.python == kDefaultPython && result.outcome.status == Status::failed &&
      std::string_view(errors).substr(last_line).starts_with("ModuleNotFoundError")) {
    print_error(
        "the script had the packages of the python3 on PATH: --python names another interpreter or "
        "a venv");
  }
}

int run(const RunOptions& options) {
  const bool is_text = options.format == "text";
  const Language language = lint::choose_language(options.language, options.script);
  const Terms terms{.policy = lint::load_chosen_policy(options.policy, language),
                    .floor = parse_isolation(options.floor),
                    .mounts = parse_mounts(options.mounts),
                    .grant_limits = options.grant_limits};
  check_grant_limits(terms.grant_limits);
  require_usable_grants(terms.policy);
  for (const Mount& mount : terms.mounts) {
    if (mount.warning) print_error(*mount.warning);
  }
  Gate gate({options.python, options.node_modules, user_runtime_cache(),
             lets_scripts_start_programs(terms.policy)});
  if (options.is_warm) gate.placer().warm_on_demand();
  Request request{.script = load_script(options.script),
                  .language = language,
                  .artifact_paths = options.artifacts,
                  .limits = options.limits,
                  .invocation = load_invocation(options)};
  request.script.path += lint::choose_dialect(options.language, request.script.path);
  request.inputs = load_inputs(options.files, options.script, request.script.path);
  const std::string out = options.out.empty() && is_text ? "." : options.out;
  if (!out.empty() && (!options.artifacts.empty() || !options.out.empty()))
    check_artifact_folder(out);

  StopSignals signals;
  LiveOutput live;
  RunControl control{.cancel_fd = signals.fd()};
  if (is_text) control.on_output = std::bind_front(&LiveOutput::add, &live);
  const Result result = gate.run(std::move(request), terms, control);

  // No file that was not asked for appears in the working directory.
  const std::size_t unsaved_figures = options.out.empty() ? result.outcome.figure_count : 0;
  const std::span<const File> artifacts = result.outcome.artifacts;
  const bool saved_all =
      out.empty() || save_artifacts(out, artifacts.first(artifacts.size() - unsaved_figures));
  signals.release();
  if (is_text) live.add(false, text_of_displays(result.outcome));
  if (const int error = live.finish(); error != 0 && error != EPIPE) {
    throw std::system_error(error, std::generic_category(), "cannot write the script's output");
  }
  if (is_text) {
    explain(result);
    explain_network(result.record.network);
    suggest_flags(options, result);
    // Beside a file that was asked for and saved, this would read as a failure.
    if (unsaved_figures > 0 && unsaved_figures == artifacts.size()) {
      print_error("the script drew figures: --out DIR saves them");
    }
  } else {
    write_stdout(escape_controls_in_json(boost::json::serialize(to_json(result))) + "\n");
  }
  if (result.outcome.has_read_stdin && !options.standard_input && has_piped_input()) {
    print_error("the script's standard input was empty: --stdin - passes on what is piped in");
  }
  signals.obey();
  return saved_all ? exit_status(result.outcome) : kGateErrorStatus;
}

}  // namespace

Command add_run(Parser program) {
  const auto options = std::make_shared<RunOptions>();
  Parser parser = program.add_command("run", "Scan a script, then run it in a fresh sandbox");
  parser.add_option("FILE", options->script, "The script; - reads standard input").required();
  parser.add_option("--format", options->format, "How to give the result (text)")
      .one_of({"text", "json"});
  add_language_option(parser, options->language);
  add_policy_options(parser, options->policy);
  add_isolation_option(parser, options->floor);
  add_python_option(parser, options->python);
  add_node_modules_option(parser, options->node_modules);
  add_mount_option(parser, options->mounts);
  parser
      .add_verbatim_option("--stdin", options->standard_input,
                           "The script's standard input (empty)")
      .type_name("FILE|-");
  parser.add_option("--env", options->variables, "A variable for the script")
      .type_name("NAME=VALUE")
      .one_value_each_time();
  parser
      .add_option("--file", options->files,
                  "A file or folder to copy in, at the same relative path or as NAME")
      .type_name("[NAME=]PATH")
      .one_value_each_time();
  parser.add_option("--artifact", options->artifacts, "A file or folder to bring back")
      .type_name("NAME")
      .one_value_each_time();
  parser.add_option("--out", options->out, "Where to save artifacts (in text format, .)")
      .type_name("DIR");
  add_limits(parser, options->limits);
  add_network_limits(parser, options->grant_limits);
  // Not public: with this flag, the sandbox tests get a sandbox made as a pool makes them.
  parser.add_flag("--as-from-a-pool", options->is_warm, "").hidden();
  parser.set_footer("The words after -- are the script's arguments.");
  return {parser, [options] { return run(*options); }, kGateErrorStatus, &options->arguments};
}

}  // namespace importgate::cli
