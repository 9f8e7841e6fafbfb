// For tools that work on a policy's entries, and not only on its verdicts.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "analyzer/policy/load.h"
#include "analyzer/policy/settings.h"

namespace importgate {

// What load_policy() gives to make_policy().
Settings load_settings(const std::string& name_or_path, const PolicyReader& read = {},
                       const PolicyFlags& flags = {});

std::span<const std::string_view> built_in_policies();

}  // namespace importgate
