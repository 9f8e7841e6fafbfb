#include "analyzer/judge/wording.h"

#include <fmt/format.h>

#include "analyzer/languages/ecosystem.h"

namespace importgate {
namespace {

Finding refusal(FindingKind kind, Rule rule, std::string message, std::string help) {
  return {.kind = kind,
          .decision = Decision::refused,
          .rule = rule,
          .message = std::move(message),
          .help = std::move(help)};
}

std::string released_message(const Fact& fact, std::string_view power) {
  return fmt::format("`{}` is passed on or stored, so it could {} unseen", fact.via, power);
}

std::string exec_advice(const Fact& fact, const Policy& policy, Language language) {
  if (fact.via.starts_with("timeit.")) return "give it a function to time, and not text";
  // JSON is no answer for text such as "{'a': (1, 2)}".
  if (language == Language::python && policy.match(language, "ast").allowed) {
    return "write the code directly; read a value with ast.literal_eval, and work out an "
           "expression by walking what ast.parse gives";
  }
  return fmt::format("write the code directly; to read data, parse it, as with {}",
                     ecosystem_of(language).data_parsers);
}

}  // namespace

Finding computed_import_finding(const Fact& fact, Language language) {
  Finding finding =
      refusal(FindingKind::computed_import, Rule::computed_import,
              fmt::format("the module that `{}` loads cannot be worked out before the script runs",
                          fact.via),
              std::string(ecosystem_of(language).plain_import_advice));
  if (fact.spelling == Spelling::released) {
    finding.message = released_message(fact, "import any module");
  } else if (fact.spelling == Spelling::folded) {
    finding.name = fact.name;
    finding.message = fmt::format("the name `{}` is computed, not written out", fact.name);
  }
  return finding;
}

Finding unscanned_finding(const Fact& fact) {
  Finding finding =
      refusal(FindingKind::import, Rule::unscanned_module,
              fmt::format("`{}` may load code that is not checked with this script", fact.name),
              "name a module, or give the relative path of a .json file, or of a script that is "
              "checked too");
  if (!fact.name.starts_with('.') && fact.name.find_first_of(":/") == std::string_view::npos) {
    finding.help += "; among a run's inputs, a package.json or node_modules rules out packages";
  }
  finding.name = fact.name;
  return finding;
}

Finding release_finding(const Fact& fact) {
  Finding finding = refusal(
      FindingKind::computed_import, Rule::module_escape,
      fmt::format("only part of `{}` is allowed, and here all of it is {}", fact.name,
                  fact.via.empty() ? "passed on, returned or stored" : "taken"),
      fmt::format("name each member that you need, and use or pass that instead of `{}` itself",
                  fact.name));
  finding.name = fact.name;
  return finding;
}

Finding route_finding(const Fact& fact, Language language) {
  Finding finding =
      refusal(FindingKind::introspection, Rule::introspection,
              fmt::format("`{}` can reach modules that the script does not name", fact.via),
              std::string(ecosystem_of(language).plain_reference_advice));
  if (fact.spelling == Spelling::released) {
    finding.message = released_message(fact, "reach any module");
  } else if (fact.spelling == Spelling::folded) {
    finding.message = fmt::format("the name given to `{}` is computed, not written out", fact.via);
  }
  if (!fact.name.empty()) {
    finding.help = fmt::format(
        "write out each member of `{}` that you need; to choose one by name, put them in {}",
        fact.name, ecosystem_of(language).mapping);
  } else if (fact.via.starts_with("globals")) {
    finding.help = "to choose a value by name, keep the values in a dict of your own";
  }
  return finding;
}

Finding exec_finding(const Fact& fact, bool rejected, const Policy& policy, Language language) {
  Finding finding = refusal(
      FindingKind::exec, Rule::exec,
      fmt::format("the code given to `{}` cannot be worked out before the script runs", fact.via),
      exec_advice(fact, policy, language));
  if (fact.spelling == Spelling::released) {
    finding.message = released_message(fact, "run any code");
  } else if (rejected) {
    finding.message = fmt::format("the policy allows no use of `{}`", fact.via);
  } else if (fact.spelling == Spelling::broken) {
    finding.message =
        fmt::format("the text given to `{}` is not valid code, so it cannot be checked", fact.via);
    finding.help = "correct the text, or write the code directly";
  } else if (fact.spelling != Spelling::unknown) {
    finding.message = fmt::format("`{}` runs text that is known", fact.via);
  }
  return finding;
}

Finding effect_finding(const Fact& fact) {
  return refusal(FindingKind::effect, Rule::denied_effect,
                 fmt::format("`{}` has the effect `{}`, which the policy denies", fact.via,
                             name_of(fact.effect)),
                 fmt::format("do without `{}`, and anything else that has this effect", fact.via));
}

}  // namespace importgate
