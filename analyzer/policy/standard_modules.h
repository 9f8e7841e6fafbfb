// The names that `@stdlib` stands for.
#pragma once

#include <span>
#include <string_view>

#include "analyzer/report/report.h"

namespace importgate {

// Top-level names, sorted.
std::span<const std::string_view> standard_modules(Language language);

}  // namespace importgate
