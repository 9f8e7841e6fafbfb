// The functions and objects that lead to modules or run text: the standard library's, and those of
// well-known packages.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace importgate::python {

// Kinds that are alike stand together, and are compared by order.
enum class RouteKind : std::uint8_t {
  dunder_import,     // __import__
  import_module,     // takes a name and a package, and returns the module
  find_module,       // takes the same, and returns something else
  resolve_name,      // takes the dotted name of any object, and returns the object
  touch_name,        // takes the same, and returns something else
  describe,          // takes such a name, or any object
  exec,              // takes text, globals and locals
  compile,           // takes text that runs somewhere else
  time_text,         // takes two texts or callables
  run_annotations,   // evaluates the annotations that are strings
  run_unseen,        // runs code that is not an argument, when called
  load_unseen,       // yields modules that no argument names, however it is used
  get_attribute,     // getattr
  set_attribute,     // setattr, delattr
  all_attributes,    // inspect.getmembers
  attribute_getter,  // operator.attrgetter
  global_variables,  // globals
  local_variables,   // locals, vars
};

struct Route {
  std::string_view name;
  RouteKind kind;
  // The keyword of the first parameter.
  std::string_view keyword;
};

const Route* find_route(std::string_view name);
// The full names of the routes that are members of a module.
std::vector<std::string_view> routes_in(std::string_view module);
bool imports_by_name(RouteKind kind);
bool runs_code(RouteKind kind);
// Whether a module holds an import function or exec, so that all of it must stay in sight.
bool holds_routes(std::string_view module);
// Whether the flow follows the built-in of this name.
bool is_watched_builtin(std::string_view name);
// Whether a module that is given to the built-in of this name stays in sight.
bool is_trusted_with_modules(std::string_view name);
// Whether an attribute of this name leads to any module, whatever object it is read from.
bool is_route_attribute(std::string_view attribute);

}  // namespace importgate::python
