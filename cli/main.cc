#include <algorithm>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/policy/spelling.h"
#include "cli/command.h"
#include "cli/output.h"
#include "lint/platform.h"

namespace importgate::cli {
namespace {

constexpr int kUsageStatus = 2;
constexpr const char* kDescription =
    "Scans a script's imports against a policy, then refuses it or runs it in a sandbox.";

std::vector<Command> add_commands(Parser program, std::string_view first_word) {
  // These two start often, and setting up the others' options would be a part of their time.
  if (first_word == "check") return {add_check(program)};
  if (first_word == "run") return {add_run(program)};
  std::vector<Command> commands;
  commands.push_back(add_check(program));
  commands.push_back(add_policy(program));
  commands.push_back(add_run(program));
  commands.push_back(add_serve(program));
  commands.push_back(add_mcp(program));
  commands.push_back(add_doctor(program));
  commands.push_back(add_token(program));
  commands.push_back(add_verify(program));
  commands.push_back(add_completions(program));
  return commands;
}

const Command* chosen(const std::vector<Command>& commands) {
  for (const Command& command : commands) {
    if (command.parser.was_chosen()) return &command;
  }
  return nullptr;
}

std::string no_command(Parser program, const std::vector<Command>& commands) {
  std::vector<std::string_view> names;
  names.reserve(commands.size());
  for (const Command& command : commands) names.emplace_back(command.parser.name());
  const std::vector<std::string> words = program.extra_words();
  if (words.empty()) return "a command is needed; " + suggest("", names);
  return backticked(words.front()) + " is not a command; " + suggest(words.front(), names);
}

// As Parser::parse. CLI11 would split a word such as "[1,2]", so it never sees words that are
// passed.
std::optional<std::string> parse(Parser program, const std::vector<Command>& commands, int argc,
                                 char** argv) {
  const std::span words(argv, argc);
  const auto separator = std::ranges::find(words, std::string_view("--"));
  const auto command = std::ranges::find_if(commands, [&](const Command& candidate) {
    return candidate.passed_words != nullptr && argc > 1 && candidate.parser.name() == argv[1];
  });
  if (separator == words.end() || command == commands.end()) return program.parse(argc, argv);
  const auto parse_up_to = [&](auto end, auto first_passed) {
    command->passed_words->assign(first_passed, words.end());
    return program.parse(static_cast<int>(end - words.begin()), argv);
  };
  try {
    return parse_up_to(separator, separator + 1);
  } catch (const UsageError&) {
    // A file's name that starts with a dash comes after the separator too.
    if (separator + 1 == words.end()) throw;
    return parse_up_to(separator + 2, separator + 2);
  }
}

// Sets `error_status` as soon as the command is known.
int dispatch(Parser program, int argc, char** argv, int& error_status) {
  const std::vector<Command> commands = add_commands(program, argc > 1 ? argv[1] : "");
  std::optional<std::string> help;
  try {
    help = parse(program, commands, argc, argv);
  } catch (const UsageError& error) {
    const Command* command = chosen(commands);
    if (command == nullptr) {
      print_error(no_command(program, commands) + " (see `importgate --help`)");
      return kUsageStatus;
    }
    print_error(error.what() + (" (see `importgate " + command->parser.name() + " --help`)"));
    return command->error_status;
  }
  if (help) {
    write_stdout(*help);
    return 0;
  }
  const Command& command = *chosen(commands);
  error_status = command.error_status;
  return command.execute();
}

}  // namespace
}  // namespace importgate::cli

int main(int argc, char** argv) {
  using namespace importgate::cli;
  importgate::lint::platform::prepare_standard_streams();
  int error_status = kUsageStatus;
  try {
    return Parser::with_program(
        "importgate", IMPORTGATE_VERSION, kDescription,
        [&](Parser program) { return dispatch(program, argc, argv, error_status); });
  } catch (const std::exception& error) {
    print_error(error.what());
    return error_status;
  }
}
