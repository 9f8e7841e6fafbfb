#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/policy/spelling.h"
#include "cli/command.h"
#include "cli/policy_options.h"
#include "lint/policy/commands.h"

namespace importgate::cli {
namespace {

using namespace importgate::lint;

constexpr int kErrorStatus = 2;

struct Arguments {
  PolicyRequest request;
  InitRequest init;
  std::string subject;
  std::optional<std::string> path;
  std::vector<std::string> examples;
};

Parser add_reader(Parser policy, const std::string& name, const std::string& job,
                  PolicyRequest& request, const std::string& usual_format = "text") {
  Parser parser = policy.add_command(name, job);
  parser
      .add_callback_option(
          "--format", [&request](const std::string& format) { request.json = format == "json"; },
          "How to answer (default: " + usual_format + ")")
      .one_of({usual_format, "json"});
  add_language_option(parser, request.language,
                      "The language of names, and of --allow and --deny (default: python)");
  add_policy_options(parser, request.options);
  return parser;
}

void add_positional_policy(Parser parser, const std::string& name, PolicyRequest& request) {
  parser
      .add_verbatim_option(name, request.options.policy,
                           "As --policy (default: the one that check finds)")
      .type_name("NAME|FILE")
      .excludes(parser.option("--policy"));
}

void add_init(Parser policy, InitRequest& request) {
  Parser init = policy.add_command("init", "Write the tightest allowlist that code passes");
  const Option paths =
      init.add_option("paths", request.paths, "Files or folders (default: .)").type_name("PATH");
  init.add_verbatim_option(
          "--from-ruff", request.ruff_file,
          "Convert ruff's banned-api instead (default: ruff's file in this folder)")
      .type_name("[FILE]")
      .value_is_optional()
      .excludes(paths);
  init.add_option("--output", request.output, "Where to write, or - (default: importgate.toml)")
      .type_name("FILE");
  init.add_flag("--force", request.force, "Replace a policy that is there");
  init.set_footer("Exit status: 0 written, 1 written but something is left over, 2 error.");
}

void add_readers(Parser policy, Arguments& arguments) {
  PolicyRequest& request = arguments.request;
  Parser linter = add_reader(policy, "lint", "Find mistakes and holes in a policy", request);
  add_positional_policy(linter, "POLICY", request);
  linter.set_footer("Exit status: 0 warnings at most, 1 errors, 2 usage or policy error.");

  Parser show =
      add_reader(policy, "show", "Print a policy with `extends` resolved", request, "toml");
  add_positional_policy(show, "POLICY", request);
  show.set_footer(
      "Exit status: 0 printed, 1 one file cannot say it exactly, 2 usage or policy error.");

  Parser explain =
      add_reader(policy, "explain", "Say which entry decides a name or URL, and why", request);
  explain.add_option("NAME", arguments.subject, "A module, a member such as os.system, or a URL")
      .required();
  add_positional_policy(explain, "POLICY", request);
  explain.add_verbatim_option("--path", arguments.path, "Apply the overrides for this file")
      .type_name("PATH");
  explain.set_footer(
      "Exit status: 0 allowed or partly allowed, 1 refused, 2 usage or policy error.");

  Parser test = add_reader(policy, "test", "Scan examples that state their own verdicts", request);
  test.add_option("paths", arguments.examples, "Files or folders; the first may be the policy")
      .type_name("PATH")
      .required();
  test.set_footer(
      "End a line with `# refused: NAME` or `# allowed`. Nothing is run.\n"
      "Exit status: 0 all as expected, 1 not so, 2 usage or policy error.");

  Parser diff = add_reader(policy, "diff", "Say what a new policy allows or refuses anew", request);
  diff.add_option("OLD", arguments.subject, "The policy to compare with")
      .type_name("NAME|FILE")
      .required();
  add_positional_policy(diff, "NEW", request);
  diff.set_footer("Exit status: 0 not looser, 1 looser or perhaps so, 2 usage or policy error.");
}

std::string chosen_command(Parser policy) {
  const std::vector<std::string> words = policy.extra_words();
  std::vector<std::string_view> names;
  for (const Parser command : policy.commands()) {
    if (words.empty() && command.was_chosen()) return command.name();
    names.emplace_back(command.name());
  }
  if (words.empty()) throw std::runtime_error("`policy` needs a command; " + suggest("", names));
  throw std::runtime_error(backticked(words.front()) + " is not a command of `policy`; " +
                           suggest(words.front(), names));
}

int execute(const std::string& command, const Arguments& arguments) {
  if (command == "lint") return lint_policy(arguments.request);
  if (command == "show") return show_policy(arguments.request);
  if (command == "explain" && arguments.subject.find("://") != std::string::npos)
    return explain_url(arguments.request, arguments.subject, arguments.path);
  if (command == "explain")
    return explain_name(arguments.request, arguments.subject, arguments.path);
  if (command == "test") return test_policy(arguments.request, arguments.examples);
  if (command == "diff") return diff_policies(arguments.subject, arguments.request);
  return init_policy(arguments.init);
}

}  // namespace

Command add_policy(Parser program) {
  auto arguments = std::make_shared<Arguments>();
  Parser parser =
      program.add_command("policy", "Lint, show, explain, test, compare or start a policy");
  parser.allow_at_most_one_command();
  add_readers(parser, *arguments);
  add_init(parser, arguments->init);
  // Last, since subcommands would inherit the setting.
  parser.allow_extra_words();
  return {parser, [parser, arguments] { return execute(chosen_command(parser), *arguments); },
          kErrorStatus};
}

}  // namespace importgate::cli
