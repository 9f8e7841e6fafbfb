// importgate run FILE|-
#include <sys/signalfd.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <csignal>
#include <memory>

#include "analyzer/policy/spelling.h"
#include "analyzer/report/safe_text.h"
#include "cli/command.h"
#include "cli/gate_options.h"
#include "cli/output.h"
#include "cli/policy_options.h"
#include "cli/run/ending.h"
#include "cli/run/host_files.h"
#include "cli/run/live_output.h"
#include "gate/base/exec.h"
#include "gate/gate.h"
#include "gate/result_json.h"
#include "gate/units.h"

namespace importgate::cli {
namespace {

struct RunOptions {
  std::string script;
  std::string format = "text";
  PolicyOptions policy;
  std::string floor{name_of(kDefaultFloor)};
  std::string python = kDefaultPython;
  Limits limits;
  std::vector<std::string> files;
  std::vector<std::string> artifacts;
  std::string out;
};

// Dies as the signal asked, so that a calling shell stops too.
void obey_pending_signal(const Fd& signals) {
  signalfd_siginfo caught{};
  const bool is_pending = read(signals.get(), &caught, sizeof caught) > 0;
  reset_signals();
  if (is_pending) raise(static_cast<int>(caught.ssi_signo));
}

bool save_artifacts(const std::string& folder, const std::vector<File>& artifacts) {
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

int run(const RunOptions& options) {
  const bool is_text = options.format == "text";
  Gate gate({.policy = load_chosen_policy(options.policy),
             .floor = parse_isolation(options.floor),
             .python = options.python});
  Request request{.script = load_script(options.script),
                  .inputs = load_inputs(options.files),
                  .artifact_paths = options.artifacts,
                  .limits = options.limits};
  const std::string out = options.out.empty() && is_text ? "." : options.out;
  if (!out.empty() && !options.artifacts.empty()) prepare_artifact_folder(out);

  const Fd signals = watch_signals({SIGINT, SIGTERM, SIGHUP, SIGPIPE});
  LiveOutput live;
  RunControl control{.cancel_fd = signals.get()};
  if (is_text) control.on_output = std::bind_front(&LiveOutput::add, &live);
  const Result result = gate.run(std::move(request), control);

  const bool saved_all = out.empty() || save_artifacts(out, result.outcome.artifacts);
  if (const int error = live.finish(); error != 0 && error != EPIPE) {
    throw std::system_error(error, std::generic_category(), "cannot write the script's output");
  }
  if (is_text) {
    explain(result);
  } else {
    write_stdout(escape_controls_in_json(boost::json::serialize(to_json(result))) + "\n");
  }
  obey_pending_signal(signals);
  return saved_all ? exit_status(result.outcome) : kGateErrorStatus;
}

template <typename Value, typename Target>
void add_quantity(CLI::App& parser, const std::string& flag, Target& target,
                  std::optional<Value> (*parse)(std::string_view), const std::string& help) {
  constexpr bool kIsSize = std::is_integral_v<Value>;
  const auto store = [=, &target](const std::string& text) {
    const auto value = parse(text);
    if (!value) {
      throw CLI::ValidationError(
          flag, backticked(text) +
                    (kIsSize ? " is not a size, such as 512M" : " is not a number of seconds"));
    }
    target = *value;
  };
  parser.add_option_function<std::string>(flag, store, help)
      ->type_name(kIsSize ? "SIZE" : "SECONDS");
}

void add_limits(CLI::App& parser, Limits& limits) {
  const auto with = [](const std::string& help, const std::string& usual) {
    return help + " (" + usual + ")";
  };
  add_quantity(parser, "--timeout", limits.timeout, parse_seconds,
               with("Wall time, at most 300 s", format_seconds(limits.timeout)));
  add_quantity(parser, "--cpu", limits.cpu, parse_seconds,
               with("CPU time over all processes", "twice the timeout"));
  add_quantity(parser, "--memory", limits.memory_bytes, parse_size,
               with("Memory over all processes and files", format_size(limits.memory_bytes)));
  parser
      .add_option("--processes", limits.processes,
                  with("Processes and threads", std::to_string(limits.processes)))
      ->type_name("COUNT");
  add_quantity(parser, "--disk", limits.disk_bytes, parse_size,
               with("Room in each writable folder", format_size(limits.disk_bytes)));
  add_quantity(parser, "--max-output", limits.output_bytes, parse_size,
               with("Output kept of each stream", format_size(limits.output_bytes)));
}

}  // namespace

Command add_run(CLI::App& app) {
  const auto options = std::make_shared<RunOptions>();
  CLI::App* parser = app.add_subcommand("run", "Scan a script, then run it in a fresh sandbox");
  parser->add_option("FILE", options->script, "The script; - reads standard input")->required();
  parser->add_option("--format", options->format, "How to give the result (text)")
      ->check(CLI::IsMember({"text", "json"}));
  add_policy_options(*parser, options->policy);
  parser->add_option("--min-isolation", options->floor, "container, kernel or vm (kernel)")
      ->type_name("TIER");
  add_python_option(*parser, options->python);
  parser->add_option("--file", options->files, "An input, at the same relative path or as NAME")
      ->type_name("[NAME=]PATH")
      ->allow_extra_args(false);
  parser->add_option("--artifact", options->artifacts, "A file or folder to bring back")
      ->type_name("NAME")
      ->allow_extra_args(false);
  parser->add_option("--out", options->out, "Where to save artifacts (in text format, .)")
      ->type_name("DIR");
  add_limits(*parser, options->limits);
  return {parser, [options] { return run(*options); }, kGateErrorStatus};
}

}  // namespace importgate::cli
