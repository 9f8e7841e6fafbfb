// The policy that a `policy` subcommand works on, and the wording that they share.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "analyzer/languages/known_modules.h"
#include "analyzer/policy/settings.h"
#include "lint/policy/commands.h"

namespace importgate::lint {

struct ChosenPolicy {
  std::string name;
  Settings settings;
  Policy policy;
  // The same as `name`, unless this policy is nested in that one.
  std::string root_name = name;
};

// The named policy, or else the policy that `check` would find for `paths`: the nested one,
// if there is one for the first path or the working folder.
ChosenPolicy choose_policy(const PolicyRequest& request,
                           const std::vector<std::string>& paths = {});

// The policies below a root policy that govern some source file.
std::vector<ChosenPolicy> policies_nested_in(const ChosenPolicy& root);

// Where a file is, or would be.
std::filesystem::path planned_location(const std::string& path);

// Nothing if the text cannot be an entry in that language.
std::optional<Entry> try_entry(Language language, List list, std::string_view text);
// Whether the text is an entry for a plain name, in its usual spelling.
bool is_plain_name(Language language, std::string_view text);

std::string_view name_of(List list);
// "importgate.toml:3", safe to print.
std::string describe(const Place& place);
// "allow `os` (importgate.toml:3)"
std::string describe(const Entry& entry);
// "in JavaScript, ", or nothing for the language of a policy's top level.
std::string in_language(Language language);
// "1 error", "2 errors"
std::string counted(std::size_t count, std::string_view noun);

}  // namespace importgate::lint
