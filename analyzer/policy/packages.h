// Well-known Python packages, and the modules that they install.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace importgate {

// For a package whose module has another name: `sklearn` for `scikit-learn`, in any letter case.
std::optional<std::string_view> module_of_package(std::string_view package);

// "write the module's name, ...", with that name if it is known.
std::string advice_for_package(std::string_view package);

// The top-level modules of well-known packages.
std::span<const std::string_view> well_known_modules();

}  // namespace importgate
