#include "cli/parser.h"

#include <CLI/CLI.hpp>
#include <sstream>

namespace importgate::cli {

Option Option::type_name(const std::string& name) {
  return Option(option_->type_name(name));
}

Option Option::required() {
  return Option(option_->required());
}

Option Option::one_of(const std::vector<std::string>& choices) {
  return Option(option_->check(CLI::IsMember(choices)));
}

Option Option::check(const std::function<std::string(const std::string&)>& fault_of) {
  return Option(option_->check(fault_of));
}

Option Option::one_value_each_time() {
  return Option(option_->allow_extra_args(false));
}

Option Option::value_is_optional() {
  return Option(option_->expected(0, 1));
}

Option Option::needs(Option other) {
  return Option(option_->needs(other.option_));
}

Option Option::excludes(Option other) {
  return Option(option_->excludes(other.option_));
}

Option Option::hidden() {
  return Option(option_->group(""));
}

int Parser::with_program(const std::string& name, const std::string& version,
                         const std::string& help, const std::function<int(Parser)>& use) {
  CLI::App app(help, name);
  app.set_version_flag("--version", name + " " + version);
  app.require_subcommand(1);
  // On Windows too, a word that starts with a slash is a path.
  app.allow_windows_style_options(false);
  return use(Parser(app));
}

Parser Parser::add_command(const std::string& name, const std::string& help) {
  return Parser(*app_->add_subcommand(name, help));
}

Option Parser::add_option(const std::string& name, std::string& value, const std::string& help) {
  return Option(app_->add_option(name, value, help));
}

Option Parser::add_option(const std::string& name, std::optional<std::string>& value,
                          const std::string& help) {
  return Option(app_->add_option(name, value, help));
}

Option Parser::add_option(const std::string& name, std::optional<int>& value,
                          const std::string& help) {
  return Option(
      app_->add_option_function<int>(name, [&value](const int& number) { value = number; }, help));
}

Option Parser::add_option(const std::string& name, std::vector<std::string>& values,
                          const std::string& help) {
  return Option(app_->add_option(name, values, help));
}

Option Parser::add_verbatim_option(const std::string& name, std::optional<std::string>& value,
                                   const std::string& help) {
  return add_callback_option(name, [&value](const std::string& text) { value = text; }, help);
}

Option Parser::add_callback_option(const std::string& name,
                                   const std::function<void(const std::string&)>& take,
                                   const std::string& help) {
  return Option(app_->add_option_function<std::string>(name, take, help));
}

Option Parser::add_flag(const std::string& name, bool& value, const std::string& help) {
  return Option(app_->add_flag(name, value, help));
}

Option Parser::add_negative_flag(const std::string& name, bool& value, const std::string& help) {
  return Option(app_->add_flag_callback(name, [&value] { value = false; }, help));
}

void Parser::set_footer(const std::string& text) {
  app_->footer(text);
}

void Parser::allow_at_most_one_command() {
  app_->require_subcommand(0, 1);
}

void Parser::allow_extra_words() {
  app_->allow_extras();
}

void Parser::leave_words_unparsed() {
  app_->prefix_command()->set_help_flag();
}

std::optional<std::string> Parser::parse(int argc, char** argv) {
  try {
    app_->parse(argc, argv);
    return std::nullopt;
  } catch (const CLI::Success& request) {
    std::ostringstream answer;
    app_->exit(request, answer);
    return answer.str();
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
}

bool Parser::was_chosen() const {
  return app_->parsed();
}

bool Parser::was_given(const std::string& option_name) const {
  return app_->count(option_name) > 0;
}

std::vector<std::string> Parser::extra_words() const {
  return app_->remaining();
}

const std::string& Parser::name() const {
  return app_->get_name();
}

std::string Parser::help() const {
  return app_->get_description();
}

Option Parser::option(const std::string& name) const {
  return Option(app_->get_option(name));
}

std::vector<OptionDescription> Parser::describe_options() const {
  std::vector<OptionDescription> descriptions;
  for (const CLI::Option* each : app_->get_options()) {
    if (each->get_group().empty()) continue;
    descriptions.push_back({.long_names = each->get_lnames(),
                            .help = each->get_description(),
                            .type_name = each->get_type_name(),
                            .is_positional = each->get_positional(),
                            .takes_value = each->get_items_expected_max() > 0});
  }
  return descriptions;
}

std::vector<Parser> Parser::commands() const {
  std::vector<Parser> parsers;
  for (CLI::App* command : app_->get_subcommands({})) parsers.emplace_back(*command);
  return parsers;
}

}  // namespace importgate::cli
