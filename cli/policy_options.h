// --policy, --allow and --deny, for every subcommand that judges scripts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/policy/policy.h"

namespace importgate::cli {

struct PolicyOptions {
  std::optional<std::string> policy;
  // Each item is a comma-separated list.
  std::vector<std::string> allow;
  std::vector<std::string> deny;
};

// `parser` is a CLI::App. As a template, this needs CLI11's heavy header only where it is called.
template <typename Parser>
void add_policy_options(Parser& parser, PolicyOptions& options) {
  parser
      .template add_option_function<std::string>(
          "--policy", [&options](const std::string& name) { options.policy = name; },
          "A TOML or JSON file, or calculator, standard, data-science, denylist or none")
      ->type_name("NAME|FILE");
  parser.add_option("--allow", options.allow, "Allow these modules too")
      ->type_name("A,B")
      ->allow_extra_args(false);
  parser.add_option("--deny", options.deny, "Deny these modules too")
      ->type_name("A,B")
      ->allow_extra_args(false);
}

// The named policy, or else `standard`, with the flags as its last layer. It looks for no file by
// itself. Throws PolicyError.
Policy load_chosen_policy(const PolicyOptions& options, Language language = Language::python);

}  // namespace importgate::cli
