#include "lint/project/package_name.h"

#include <algorithm>

#include "analyzer/policy/module_name.h"
#include "analyzer/policy/settings.h"

namespace importgate::lint {
namespace {

// Whether any denial starts with the same component as `name`.
bool has_denial_like(const Settings& settings, std::string_view name) {
  const auto has_one = [&](const Layer& layer) {
    return std::ranges::any_of(layer, [&](const Entry& entry) {
      return entry.list == List::deny && first_component(Language::python, entry.canonical) ==
                                             first_component(Language::python, name);
    });
  };
  return std::ranges::any_of(settings.python.layers, has_one) || has_one(settings.python.flags) ||
         has_one(settings.python.locked) ||
         std::ranges::any_of(settings.overrides, has_one, &Override::python);
}

}  // namespace

PackageName name_package(const Layout& layout, const Policy& policy) {
  for (std::string_view outer = layout.enclosing; !outer.empty();) {
    if (has_denial_like(policy.settings(), outer)) {
      if (has_denial_like(policy.settings(), layout.package))
        return {layout.package, std::string(outer)};
      return {.package = std::string(outer) + "." + layout.package};
    }
    outer.remove_prefix(
        std::min(first_component(Language::python, outer).size() + 1, outer.size()));
  }
  return {layout.package, layout.enclosing};
}

}  // namespace importgate::lint
