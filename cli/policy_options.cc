#include "cli/policy_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string_view>
#include <vector>

#include "analyzer/report/language_name.h"

namespace importgate::cli {

void add_policy_options(Parser parser, lint::PolicyOptions& options) {
  parser
      .add_verbatim_option("--policy", options.policy,
                           "A TOML or JSON file, or agent, calculator, standard, data-science, "
                           "lint, denylist or none")
      .type_name("NAME|FILE");
  parser.add_option("--allow", options.allow, "Allow these modules too")
      .type_name("A,B")
      .one_value_each_time();
  parser.add_option("--deny", options.deny, "Deny these modules too")
      .type_name("A,B")
      .one_value_each_time();
}

void add_language_option(Parser parser, std::optional<NamedLanguage>& language,
                         const std::string& help) {
  std::vector<std::string_view> names;
  names.reserve(kNamedLanguages.size());
  for (const NamedLanguage& each : kNamedLanguages) names.push_back(each.name);
  parser
      .add_callback_option(
          "--language", [&language](const std::string& name) { language = language_named(name); },
          help)
      .type_name(fmt::to_string(fmt::join(names, "|")))
      .check([names](const std::string& name) {
        return language_named(name) ? "" : fmt::format("write {}", fmt::join(names, " or "));
      });
}

}  // namespace importgate::cli
