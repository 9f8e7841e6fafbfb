// Every rule that a finding or a notice can name. docs/reference/rules.md explains each one.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace importgate {

// The values are consecutive from 0, and are never shown or kept between versions.
enum class Rule : std::uint8_t {
  allowlisted,
  not_denylisted,
  partly_allowed,
  local_module,
  unrestricted,
  type_checking,
  not_allowlisted,
  denylisted,
  locked,
  indirect_import,
  computed_import,
  module_escape,
  introspection,
  exec,
  denied_effect,
  ungranted_url,
  unscanned_module,
  shell,
  unscanned_magic,
  syntax,
  encoding,
  too_large,
  too_complex,
  unreadable,
  broken_manifest,
  stale_baseline,
  stale_suppression,
  stale_path,
  malformed_suppression,
  ignored_without_git,
  unused_policy,
  unscanned_notebook,
  unscanned_source,
};

enum class RuleKind : std::uint8_t {
  permission,    // why an import passed
  list,          // the policy's lists refuse a name
  construct,     // the code does something that the lists cannot judge
  invalid,       // the file could not be scanned
  notice,        // changes no verdict
  stale_notice,  // changes no verdict, but fails a check under --fail-on-stale
};

struct RuleInfo {
  // Public and stable: reports, baselines and suppression comments hold it.
  std::string_view name;
  RuleKind kind = RuleKind::notice;
  // A sentence each, for formats that describe their rules. A permission has no help.
  std::string_view summary;
  std::string_view help;
};

RuleInfo info_of(Rule rule);
std::string_view name_of(Rule rule);
std::vector<Rule> all_rules();

}  // namespace importgate
