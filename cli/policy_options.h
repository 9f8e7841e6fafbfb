// --policy, --allow, --deny and --language, for every subcommand that judges scripts.
#pragma once

#include <optional>
#include <string>

#include "cli/parser.h"
#include "lint/policy_loader.h"

namespace importgate::cli {

void add_policy_options(Parser parser, lint::PolicyOptions& options);

void add_language_option(
    Parser parser, std::optional<NamedLanguage>& language,
    const std::string& help =
        "The language of a named file or - (default: by its extension, or else python)");

}  // namespace importgate::cli
