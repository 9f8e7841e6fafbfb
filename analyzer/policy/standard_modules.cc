#include "analyzer/policy/standard_modules.h"

#include <algorithm>
#include <string_view>

#include "analyzer/languages/ecosystem.h"
#include "analyzer/policy/policy.h"

namespace importgate {
namespace {

constexpr std::string_view kPythonModules[] = {
#include "analyzer/policy/python_modules.inc"
};
constexpr std::string_view kNodeModules[] = {
#include "analyzer/policy/node_modules.inc"
};
static_assert(std::is_sorted(std::begin(kPythonModules), std::end(kPythonModules)));
static_assert(std::is_sorted(std::begin(kNodeModules), std::end(kNodeModules)));

}  // namespace

std::span<const std::string_view> standard_modules(Language language) {
  switch (language) {
    case Language::python:
      return kPythonModules;
    case Language::javascript:
      return kNodeModules;
  }
  unknown_enumerator();
}

bool is_standard_module(Language language, std::string_view top_level_name) {
  // Whole names are compared only among those with the same first letter.
  if (top_level_name.empty()) return false;
  const auto alike =
      std::ranges::equal_range(standard_modules(language), top_level_name.front(), {},
                               [](std::string_view name) { return name.front(); });
  return std::ranges::find(alike, top_level_name) != alike.end();
}

}  // namespace importgate
