// What main needs of a subcommand.
#pragma once

#include <functional>

namespace CLI {
class App;
}

namespace importgate::cli {

struct Command {
  CLI::App* parser;
  // Called once the arguments are parsed; gives the exit status.
  std::function<int()> execute;
  // The exit status for a usage error, or an exception from `execute`.
  int error_status;
};

Command add_check(CLI::App& app);
Command add_policy(CLI::App& app);
Command add_run(CLI::App& app);
Command add_serve(CLI::App& app);
Command add_mcp(CLI::App& app);
Command add_doctor(CLI::App& app);
Command add_token(CLI::App& app);
Command add_verify(CLI::App& app);
Command add_completions(CLI::App& app);

}  // namespace importgate::cli
