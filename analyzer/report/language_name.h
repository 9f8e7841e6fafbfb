// What a user may call the language of a script.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "analyzer/report/report.h"

namespace importgate {

struct NamedLanguage {
  std::string_view name;
  // As policies and reports have it.
  Language language = Language::python;
  // Of a script that came without a name.
  std::string_view extension;
};

inline constexpr auto kNamedLanguages = std::to_array<NamedLanguage>({
    {"python", Language::python, ".py"},
    {"javascript", Language::javascript, ".js"},
    {"typescript", Language::javascript, ".ts"},
});

inline std::string_view name_of(const NamedLanguage& language) {
  return language.name;
}

inline std::optional<NamedLanguage> language_named(std::string_view name) {
  const auto* found = std::ranges::find(kNamedLanguages, name, &NamedLanguage::name);
  return found == kNamedLanguages.end() ? std::nullopt : std::optional(*found);
}

}  // namespace importgate
