#include "analyzer/python/module_table.h"

#include <algorithm>
#include <string>

#include "analyzer/python/name_map.h"
#include "analyzer/python/words.h"

namespace importgate::embedded {
std::string_view python_module_table();
}  // namespace importgate::embedded

namespace importgate::python {
namespace {

// The words after the module's name on its line.
std::optional<std::string_view> entries_of(std::string_view module) {
  static const auto by_module = [] {
    NameMap<std::string_view> entries;
    const std::vector<std::string_view> lines = split(embedded::python_module_table(), '\n');
    entries.reserve(lines.size());
    for (const std::string_view line : lines) {
      const std::size_t space = std::min(line.find(' '), line.size());
      entries.emplace(line.substr(0, space), line.substr(std::min(space + 1, line.size())));
    }
    return entries;
  }();
  const auto found = by_module.find(module);
  return found == by_module.end() ? std::nullopt : std::optional(found->second);
}

// The table has other lines too.
bool may_be_module(std::string_view name) {
  return !name.ends_with('*') && !name.ends_with('+');
}

}  // namespace

bool is_inspected_module(std::string_view name) {
  return may_be_module(name) && entries_of(name).has_value();
}

std::vector<Exposure> exposures_of(std::string_view module) {
  std::vector<Exposure> exposures;
  for (const std::string_view word : split(entries_of(module).value_or(""))) {
    const std::size_t equals = word.find('=');
    if (word.front() != '*') exposures.push_back({word.substr(0, equals), word.substr(equals + 1)});
  }
  return exposures;
}

std::optional<std::string_view> exposed_by(std::string_view owner, std::string_view attribute) {
  if (const auto entries = may_be_module(owner) ? entries_of(owner) : std::nullopt) {
    for (std::string_view rest = *entries; !rest.empty();) {
      const std::string_view word = rest.substr(0, rest.find(' '));
      rest.remove_prefix(std::min(word.size() + 1, rest.size()));
      if (!word.starts_with(attribute) || word.starts_with('*')) continue;
      const std::size_t equals = word.find('=');
      if (word.substr(0, equals) == attribute) return word.substr(equals + 1);
    }
    return std::nullopt;
  }
  if (attribute.starts_with('_')) attribute.remove_prefix(1);
  if (is_one_of(attribute, "builtins importlib os subprocess sys")) return attribute;
  return std::nullopt;
}

bool star_import_hides(std::string_view module, std::string_view builtin) {
  return is_one_of("*" + std::string(builtin), entries_of(module).value_or(""));
}

std::optional<std::string_view> starred_names(std::string_view module) {
  return entries_of(std::string(module) + ".*");
}

std::vector<std::string_view> starred_submodules(std::string_view package) {
  return split(entries_of(std::string(package) + ".+").value_or(""));
}

}  // namespace importgate::python
