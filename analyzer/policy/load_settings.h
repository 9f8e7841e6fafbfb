// For tools that work on a policy's entries, and not only on its verdicts.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "analyzer/policy/load.h"
#include "analyzer/policy/settings.h"

namespace importgate {

// For a nested policy and those that it extends: the folder that a file is the policy of, from the
// root policy's folder and ending in `/`, or empty. Nothing for a file that governs no folder
// above the nested policy, whose paths then start where those of the file that extends it do.
using GovernedFolder = std::function<std::optional<std::string>(const std::string& file)>;

// What load_policy() gives to make_policy().
Settings load_settings(const std::string& name_or_path, const PolicyReader& read = {},
                       const PolicyFlags& flags = {}, const GovernedFolder& folder_of = {});

std::span<const std::string_view> built_in_policies();

}  // namespace importgate
