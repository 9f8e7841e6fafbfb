#include "lint/policy/probe_names.h"

#include "analyzer/policy/module_name.h"
#include "analyzer/policy/platform_twins.h"
#include "analyzer/policy/standard_modules.h"
#include "lint/policy/chosen.h"

namespace importgate::lint {
namespace {

void add_with_ancestors(Language language, std::string_view name, std::set<std::string>& names) {
  for (Prefixes prefixes(language, name); prefixes.next();) names.emplace(prefixes.prefix());
}

void add_names(Language language, const Layer& layer, std::set<std::string>& names) {
  for (const Entry& entry : layer) {
    if (entry.kind == Entry::Kind::name) add_with_ancestors(language, entry.canonical, names);
    if (!entry.pattern) continue;
    std::vector<std::string> examples = entry.pattern->examples();
    const std::string stem = entry.pattern->stem();
    examples.push_back(stem);
    if (entry.list == List::deny && !stem.empty()) {
      for (const std::string_view attribute : exposing_attributes(language, stem)) {
        examples.push_back(stem + separator_of(language) + std::string(attribute));
      }
    }
    for (const std::string& example : examples) {
      if (is_plain_name(language, example)) add_with_ancestors(language, example, names);
    }
  }
}

// `os.system` for `posix.system`, and then `nt.system` for that.
void add_twins(Language language, std::set<std::string>& names) {
  const auto copy_below = [&](std::string_view from, std::string_view to) {
    const std::string stem = std::string(from) + separator_of(language);
    std::vector<std::string> copies{std::string(to)};
    for (auto name = names.lower_bound(stem); name != names.end() && name->starts_with(stem);
         ++name) {
      copies.push_back(std::string(to) + name->substr(from.size()));
    }
    for (const std::string& copy : copies) add_with_ancestors(language, copy, names);
  };
  for (const std::string_view module : standard_modules(language)) {
    if (const auto twin = public_twin_of(language, module)) copy_below(module, *twin);
  }
  for (const std::string_view module : standard_modules(language)) {
    if (const auto twin = public_twin_of(language, module)) copy_below(*twin, module);
  }
}

}  // namespace

ProbeNames probe_names(Language language, const Settings& one, const Settings& other) {
  ProbeNames names{.stranger = "any_other_module"};
  for (const std::string_view module : standard_modules(language)) names.all.emplace(module);
  for (const Settings* settings : {&one, &other}) {
    for (const Layer& layer : all_layers(settings->lists(language)))
      add_names(language, layer, names.all);
    add_names(language, settings->lists(language).locked, names.all);
  }
  // The start of every path.
  names.all.erase(".");
  add_twins(language, names.all);
  while (!names.all.insert(names.stranger).second) names.stranger += '_';
  return names;
}

}  // namespace importgate::lint
