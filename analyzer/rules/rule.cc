#include "analyzer/rules/rule.h"

namespace importgate {

// The switch has no default, so a rule without a row does not compile.
RuleInfo info_of(Rule rule) {
  switch (rule) {
    case Rule::allowlisted:
      return {"allowlisted", RuleKind::permission, "An entry of the policy allows the name.", ""};
    case Rule::not_denylisted:
      return {"not-denylisted", RuleKind::permission, "No entry of a denylist denies the name.",
              ""};
    case Rule::partly_allowed:
      return {"partly-allowed", RuleKind::permission,
              "Parts of the module are allowed, so each use of it is judged.", ""};
    case Rule::local_module:
      return {"local-module", RuleKind::permission,
              "The module is the project's own, and is checked too.", ""};
    case Rule::unrestricted:
      return {"unrestricted", RuleKind::permission,
              "The policy's mode is `none`, or the import is always allowed.", ""};
    case Rule::type_checking:
      return {"type-checking", RuleKind::permission, "Only type checkers read the import.", ""};
    case Rule::not_allowlisted:
      return {"not-allowlisted", RuleKind::list, "No entry of the policy allows the name.",
              "Use an allowed module, or add the name to `allow`."};
    case Rule::denylisted:
      return {"denylisted", RuleKind::list, "An entry of the policy denies the name.",
              "Use another module, or allow the part that is needed."};
    case Rule::locked:
      return {"locked", RuleKind::list, "The policy locks the name, so nothing can allow it.",
              "Use another module."};
    case Rule::indirect_import:
      return {"indirect-import", RuleKind::list,
              "One of the project's own modules leads to a name that is denied here.",
              "Break the chain, by moving what is needed to a module without that import."};
    case Rule::computed_import:
      return {"computed-import", RuleKind::construct, "A module's name is not written out.",
              "Write an import statement, or set `computed` in the policy."};
    case Rule::module_escape:
      return {"module-escape", RuleKind::construct,
              "A module that is allowed only in part goes out of sight.",
              "Pass on only the part that is allowed."};
    case Rule::introspection:
      return {"introspection", RuleKind::construct,
              "The code takes a route to modules that it does not name.",
              "Name what is needed, or set `computed` in the policy."};
    case Rule::exec:
      return {"exec", RuleKind::construct, "Text is run as code.",
              "Write the code out, or set `exec` in the policy."};
    case Rule::denied_effect:
      return {"denied-effect", RuleKind::construct, "A call has an effect that the policy denies.",
              "Remove the call, or take the effect out of `deny_effects`."};
    case Rule::ungranted_url:
      return {"ungranted-url", RuleKind::construct,
              "A request goes to a URL that the policy's [network] table does not grant.",
              "Use a granted host or route, or add this one to the table."};
    case Rule::unscanned_module:
      return {"unscanned-module", RuleKind::construct,
              "JavaScript loads code that is not checked with it.",
              "Load a module by its name, or by the relative path of a checked file."};
    case Rule::shell:
      return {"shell", RuleKind::construct, "A shell command is run, which no scan can judge.",
              "Remove the command, or set `shell` in the policy."};
    case Rule::unscanned_magic:
      return {"unscanned-magic", RuleKind::construct,
              "A notebook's magic may run code that the scan cannot read.",
              "Write the code as Python."};
    case Rule::syntax:
      return {"syntax", RuleKind::invalid, "The text is not code, so it was not scanned.",
              "Correct the syntax, or list the file under `exclude`."};
    case Rule::encoding:
      return {"encoding", RuleKind::invalid,
              "The bytes are binary or cannot be decoded, so they were not scanned.",
              "Save the file as UTF-8, or list it under `exclude`."};
    case Rule::too_large:
      return {"too-large", RuleKind::invalid, "The file is too large to scan.",
              "Split it, or list it under `exclude`."};
    case Rule::too_complex:
      return {"too-complex", RuleKind::invalid, "The file is past a limit of the scan.",
              "Simplify it, or list it under `exclude`."};
    case Rule::unreadable:
      return {"unreadable", RuleKind::invalid, "The file could not be read.",
              "Make it readable, or list it under `exclude`."};
    case Rule::broken_manifest:
      return {"broken-manifest", RuleKind::invalid,
              "A manifest, such as a package.json, cannot be read, so its aliases are unknown.",
              "Correct the file, or list its folder under `exclude`."};
    case Rule::stale_baseline:
      return {"stale-baseline", RuleKind::stale_notice,
              "The baseline lists a finding that is no longer there.",
              "Update the baseline with --write-baseline."};
    case Rule::stale_suppression:
      return {"stale-suppression", RuleKind::stale_notice,
              "A suppression comment covers no finding.", "Remove the comment."};
    case Rule::stale_path:
      return {"stale-path", RuleKind::stale_notice,
              "A path in the policy matches no file that is checked.", "Correct it, or remove it."};
    case Rule::malformed_suppression:
      return {"malformed-suppression", RuleKind::notice,
              "A comment for importgate cannot be read, and suppresses nothing.",
              "Write it as `importgate: allow NAME -- reason`."};
    case Rule::ignored_without_git:
      return {"ignored-without-git", RuleKind::notice,
              "A .gitignore matches files, and git cannot say which are tracked.",
              "Check a Git checkout with git on PATH, or pass --no-gitignore."};
    case Rule::unused_policy:
      return {"unused-policy", RuleKind::notice,
              "A policy lies above checked files, but another one applied.",
              "Set `nested = true` in the root's policy, or check its folder with --policy."};
    case Rule::unscanned_notebook:
      return {"unscanned-notebook", RuleKind::notice,
              "A notebook is not in Python, so it was not scanned.",
              "List it under `exclude` to silence this."};
    case Rule::unscanned_source:
      return {"unscanned-source", RuleKind::notice,
              "Source that may have imports is in a form that cannot be scanned.",
              "List it under `exclude` to silence this."};
  }
  return {};
}

std::string_view name_of(Rule rule) {
  return info_of(rule).name;
}

std::vector<Rule> all_rules() {
  std::vector<Rule> rules;
  while (!name_of(static_cast<Rule>(rules.size())).empty()) {
    rules.push_back(static_cast<Rule>(rules.size()));
  }
  return rules;
}

}  // namespace importgate
