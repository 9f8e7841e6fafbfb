// What scripts/generate_module_table.py found in real interpreters. The table is searched in place,
// so it costs nothing at start-up.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace importgate::python {

// An attribute that is another module, or a function that belongs to one.
struct Exposure {
  std::string_view attribute;
  std::string_view target;
};

bool is_inspected_module(std::string_view name);
std::vector<Exposure> exposures_of(std::string_view module);
// What `owner.attribute` really is, if it belongs elsewhere. For an owner that was not inspected,
// an attribute named like one of a few powerful modules is taken to be that module.
std::optional<std::string_view> exposed_by(std::string_view owner, std::string_view attribute);
// Whether `from module import *` hides a built-in function.
bool star_import_hides(std::string_view module, std::string_view builtin);
// The names that `from module import *` binds, with spaces between them, if the table lists them.
std::optional<std::string_view> starred_names(std::string_view module);
// The submodules that `from package import *` loads, for a package of the standard library.
std::vector<std::string_view> starred_submodules(std::string_view package);

}  // namespace importgate::python
