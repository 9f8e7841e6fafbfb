#include "analyzer/python/module_table.h"

#include <string>

#include "analyzer/python/words.h"

namespace importgate::embedded {
std::string_view python_module_table();
}  // namespace importgate::embedded

namespace importgate::python {
namespace {

// The words after the module's name on its line.
std::optional<std::string_view> entries_of(std::string_view module) {
  std::string_view lines = embedded::python_module_table();
  while (!lines.empty()) {
    const std::size_t end = lines.find('\n', lines.size() / 2);
    const std::size_t begin = lines.rfind('\n', end - 1) + 1;
    const std::string_view line = lines.substr(begin, end - begin);
    const std::string_view name = line.substr(0, line.find(' '));
    if (name == module) return line.substr(std::min(name.size() + 1, line.size()));
    lines = module < name ? lines.substr(0, begin) : lines.substr(end + 1);
  }
  return std::nullopt;
}

}  // namespace

bool is_inspected_module(std::string_view name) {
  return entries_of(name).has_value();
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
  if (is_inspected_module(owner)) {
    for (const Exposure& exposure : exposures_of(owner)) {
      if (exposure.attribute == attribute) return exposure.target;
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

}  // namespace importgate::python
