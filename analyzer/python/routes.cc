#include "analyzer/python/routes.h"

#include <array>

#include "analyzer/python/name_map.h"
#include "analyzer/python/words.h"

namespace importgate::python {
namespace {

using enum RouteKind;

// Here `name` holds several names.
constexpr auto kRoutes = std::to_array<Route>({
    {"builtins.__import__ importlib.__import__ importlib._bootstrap.__import__ "
     "_frozen_importlib.__import__",
     dunder_import, "name"},
    {"importlib.import_module importlib._bootstrap._gcd_import _frozen_importlib._gcd_import",
     import_module, "name"},
    {"importlib.util.find_spec importlib.find_loader", find_module, "name"},
    {"runpy.run_module runpy._run_module_as_main", find_module, "mod_name"},
    {"pkgutil.get_loader", find_module, "module_or_name"},
    {"pkgutil.find_loader", find_module, "fullname"},
    {"pkgutil.get_data", find_module, "package"},
    {"pkgutil.resolve_name logging.config._resolve", resolve_name, "name"},
    {"pydoc.locate pydoc.safeimport", resolve_name, "path"},
    {"unittest.mock._importer", resolve_name, "target"},
    {"unittest.mock.patch mock.patch", touch_name, "target"},
    {"django.utils.module_loading.import_string airflow.utils.module_loading.import_string",
     resolve_name, "dotted_path"},
    {"werkzeug.utils.import_string werkzeug.import_string", resolve_name, "import_name"},
    {"celery.utils.imports.symbol_by_name kombu.utils.imports.symbol_by_name "
     "traitlets.import_item traitlets.utils.importstring.import_item "
     "IPython.utils.importstring.import_item twisted.python.reflect.namedAny "
     "twisted.python.reflect.namedModule zope.dottedname.resolve.resolve "
     "pandas.compat._optional.import_optional_dependency",
     resolve_name, "name"},
    {"scrapy.utils.misc.load_object hydra.utils.get_class hydra.utils.get_method "
     "hydra.utils.get_object",
     resolve_name, "path"},
    {"uvicorn.importer.import_from_string oslo_utils.importutils.import_class "
     "oslo_utils.importutils.import_module",
     resolve_name, "import_str"},
    {"pytest.importorskip", resolve_name, "modname"},
    {"lazy_loader.load", resolve_name, "fullname"},
    {"django.urls.include django.conf.urls.include", describe, "arg"},
    {"builtins.help pydoc.help", describe, "request"},
    {"pydoc.doc pydoc.render_doc pydoc.resolve pydoc.writedoc", describe, "thing"},
    {"importlib.resources.files", describe, "anchor"},

    {"builtins.exec builtins.eval", exec, "source"},
    {"builtins.compile codeop.compile_command code.compile_command", compile, "source"},
    {"cProfile.run cProfile.runctx profile.run profile.runctx pdb.run pdb.runctx "
     "profiling.tracing.run profiling.tracing.runctx",
     compile, "statement"},
    {"pdb.runeval", compile, "expression"},
    {"typing.ForwardRef annotationlib.ForwardRef", compile, "arg"},
    {"typing.get_type_hints typing_extensions.get_type_hints inspect.get_annotations "
     "annotationlib.get_annotations functools.singledispatch functools.singledispatchmethod",
     run_annotations},
    {"timeit.timeit timeit.repeat timeit.Timer", time_text, "stmt"},
    {"code.interact code.InteractiveConsole code.InteractiveInterpreter codeop.Compile "
     "codeop.CommandCompiler types.CodeType types.FunctionType types.LambdaType",
     run_unseen},

    {"_imp.create_builtin _imp.create_dynamic _imp.exec_builtin _imp.exec_dynamic "
     "_imp.get_frozen_object _imp.init_frozen _frozen_importlib_external "
     "_frozen_importlib.BuiltinImporter _frozen_importlib.FrozenImporter "
     "_frozen_importlib._builtin_from_name _frozen_importlib._find_and_load "
     "_frozen_importlib._load importlib._bootstrap_external "
     "importlib._bootstrap.BuiltinImporter importlib._bootstrap.FrozenImporter "
     "importlib._bootstrap._builtin_from_name importlib._bootstrap._find_and_load "
     "importlib._bootstrap._load importlib.machinery.BuiltinImporter "
     "importlib.machinery.ExtensionFileLoader importlib.machinery.FileFinder "
     "importlib.machinery.FrozenImporter importlib.machinery.PathFinder "
     "importlib.machinery.SourceFileLoader importlib.machinery.SourcelessFileLoader "
     "importlib.util.module_from_spec importlib.util.spec_from_file_location "
     "importlib.util.spec_from_loader importlib.metadata.EntryPoint imp.init_builtin "
     "imp.load_compiled imp.load_dynamic imp.load_module imp.load_package imp.load_source "
     "pkgutil.get_importer pkgutil.iter_importers pkgutil.walk_packages pydoc.importfile "
     "runpy.run_path zipimport.zipimporter sys.meta_path sys.path_hooks sys.path_importer_cache "
     "gc.get_objects gc.get_referents gc.get_referrers inspect.getclosurevars inspect.getmodule "
     "ctypes.pythonapi builtins.__loader__",
     load_unseen},

    {"builtins.getattr inspect.getattr_static", get_attribute},
    {"builtins.setattr builtins.delattr", set_attribute},
    {"inspect.getmembers inspect.getmembers_static", all_attributes, "object"},
    {"operator.attrgetter operator.methodcaller", attribute_getter},
    {"builtins.globals", global_variables},
    {"builtins.locals builtins.vars", local_variables},
});

const std::vector<Route>& all_routes() {
  static const auto routes = [] {
    std::vector<Route> all;
    for (const Route& row : kRoutes) {
      for (const std::string_view name : split(row.name))
        all.push_back({name, row.kind, row.keyword});
    }
    return all;
  }();
  return routes;
}

}  // namespace

const Route* find_route(std::string_view name) {
  static const auto by_name = [] {
    NameMap<const Route*> routes;
    for (const Route& route : all_routes()) routes[route.name] = &route;
    return routes;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

std::vector<std::string_view> routes_in(std::string_view module) {
  std::vector<std::string_view> names;
  for (const Route& route : all_routes()) {
    if (route.name.starts_with(module) && route.name.rfind('.') == module.size()) {
      names.push_back(route.name);
    }
  }
  return names;
}

bool imports_by_name(RouteKind kind) {
  return kind <= describe;
}

bool runs_code(RouteKind kind) {
  return kind >= exec && kind <= run_unseen;
}

bool holds_routes(std::string_view module) {
  return is_one_of(module,
                   "builtins importlib importlib._bootstrap importlib.machinery importlib.util "
                   "_frozen_importlib _imp imp pkgutil pydoc runpy zipimport");
}

bool is_watched_builtin(std::string_view name) {
  return is_one_of(name,
                   "__import__ __loader__ compile delattr eval exec getattr globals help locals "
                   "open setattr vars");
}

bool is_trusted_with_modules(std::string_view name) {
  return is_one_of(name, "callable delattr dir getattr hasattr isinstance issubclass setattr vars");
}

bool is_route_attribute(std::string_view attribute) {
  return is_one_of(attribute,
                   "__builtins__ __globals__ __import__ __loader__ __subclasses__ f_builtins "
                   "f_globals f_locals");
}

}  // namespace importgate::python
