#include "gate/runtime/python_preload.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "gate/base/text.h"

namespace importgate {
namespace {

using Packages = std::vector<std::string>;

constexpr std::size_t kMostImports = 256;
// Counted by module, of which the well-known packages alone have over thirty.
constexpr std::size_t kMostPackages = 48;
constexpr std::size_t kMostComponents = 3;

constexpr std::string_view kQuietStandardModules =
    "base64 bisect cmath collections contextlib copy csv dataclasses datetime decimal enum "
    "fractions functools hashlib heapq itertools json math operator pathlib pprint random re "
    "statistics string struct textwrap traceback typing unicodedata";

struct KnownModule {
  std::string_view name;
  // With what it brings anyway, so that scripts that differ only in naming those share a pool.
  std::string_view loads;
};

// A name comes before those that it lies below. NumPy loads its `random` at first use, and a
// script's workers draw different numbers only as long as that comes after their fork.
constexpr std::array kWellKnown{
    KnownModule{"numpy.random", "numpy numpy.random"},
    KnownModule{"numpy", "numpy"},
    KnownModule{"pandas", "numpy pandas"},
    KnownModule{"matplotlib.pyplot",
                "PIL PIL.Image matplotlib matplotlib.backends.backend_agg matplotlib.pyplot numpy"},
    KnownModule{"matplotlib", "PIL PIL.Image matplotlib numpy"},
    KnownModule{"PIL.Image", "PIL PIL.Image"},
    KnownModule{"PIL", "PIL"},
    KnownModule{"scipy.stats", "numpy numpy.random scipy scipy.stats"},
    KnownModule{"scipy.integrate", "numpy scipy scipy.integrate"},
    KnownModule{"scipy.interpolate", "numpy scipy scipy.interpolate"},
    KnownModule{"scipy.linalg", "numpy scipy scipy.linalg"},
    KnownModule{"scipy.optimize", "numpy scipy scipy.optimize"},
    KnownModule{"scipy.signal", "numpy scipy scipy.signal"},
    KnownModule{"scipy.sparse", "numpy scipy scipy.sparse"},
    KnownModule{"scipy.spatial", "numpy scipy scipy.spatial"},
    KnownModule{"scipy.special", "numpy scipy scipy.special"},
    KnownModule{"scipy", "numpy scipy"},
    // Its parts load much the same modules, so all scripts share one template with the usual parts.
    KnownModule{"sklearn",
                "numpy numpy.random scipy scipy.stats sklearn sklearn.cluster sklearn.datasets "
                "sklearn.ensemble sklearn.linear_model sklearn.metrics sklearn.model_selection "
                "sklearn.pipeline sklearn.preprocessing"},
    KnownModule{"seaborn",
                "PIL PIL.Image matplotlib matplotlib.backends.backend_agg matplotlib.pyplot numpy "
                "pandas seaborn"},
    KnownModule{"sympy", "sympy"},
};

bool is_public_identifier(std::string_view part) {
  const auto is_word = [](unsigned char c) {
    return c < 0x80 && (std::isalnum(c) != 0 || c == '_');
  };
  return !part.empty() && part.front() != '_' && std::ranges::all_of(part, is_word);
}

void add_once(std::string_view package, Packages& packages) {
  if (!package.empty() && std::ranges::count(packages, package) == 0)
    packages.emplace_back(package);
}

// As much of a dotted name as is a public module's: `a.b` for a function `a.b.c`.
std::string module_of(const std::string& name, const InstalledPackages& installed) {
  std::string module;
  std::string path;
  std::size_t components = 0;
  for (const std::string_view part : split_fields(name, '.')) {
    if (!is_public_identifier(part) || ++components > kMostComponents) break;
    path.append("/").append(part);
    const auto is_in = [&](const std::string& folder) {
      return access((folder + path).c_str(), F_OK) == 0 ||
             access((folder + path + ".py").c_str(), F_OK) == 0;
    };
    if (std::ranges::none_of(installed.folders(), is_in)) break;
    module.append(module.empty() ? "" : ".").append(part);
  }
  return module;
}

// In their order, the first imports that the script makes whatever happens, unless it ends first:
// those at its top level, and at the top level of the modules beside it that those name.
std::vector<const Import*> sure_imports(const Report& report) {
  const FileReport& script = report.files.at(0);
  const std::string folder = script.path.substr(0, script.path.rfind('/') + 1);
  std::vector<const Import*> imports;
  const auto add = [&](const Import& import) {
    if (import.is_unconditional && !import.is_local && imports.size() < kMostImports) {
      imports.push_back(&import);
    }
  };
  std::set<const FileReport*> followed;
  for (const Import& import : script.imports) {
    add(import);
    if (!import.is_unconditional || !import.is_local) continue;
    const auto own =
        std::ranges::find(report.files, folder + import.module + ".py", &FileReport::path);
    if (own != report.files.end() && followed.insert(&*own).second) {
      std::ranges::for_each(own->imports, add);
    }
  }
  return imports;
}

void add_package(const Import& import, const InstalledPackages& installed, Packages& packages) {
  const std::string name = import.module + (import.member.empty() ? "" : ".") + import.member;
  for (const auto& [known, loads] : kWellKnown) {
    if (name != known && !name.starts_with(std::string(known) + ".")) continue;
    for (const std::string_view module : words(loads)) add_once(module, packages);
    return;
  }
  // Python decides whether the member is that module, or something of the same name in its package.
  const bool may_be_module = !import.member.empty() && module_of(name, installed) == name;
  add_once(
      may_be_module ? import.module + ":" + import.member : module_of(import.module, installed),
      packages);
}

Preload preload_of(Packages packages) {
  static const ModuleNames kKnown = [] {
    ModuleNames names;
    for (const KnownModule& known : kWellKnown) {
      for (const std::string_view module : words(known.loads)) names.emplace(module);
    }
    return names;
  }();
  const bool is_well_known =
      std::ranges::all_of(packages, [](const std::string& name) { return kKnown.contains(name); });
  if (is_well_known) std::ranges::sort(packages);
  return {std::move(packages), is_well_known};
}

bool may_change_its_search_path(const Report& report) {
  return std::ranges::any_of(report.files, [](const FileReport& file) {
    return std::ranges::any_of(file.findings, [](const Finding& finding) {
      const std::string module = top_level_of(finding.name.value_or(""));
      return module == "sys" || module == "site";
    });
  });
}

bool has_a_stand_in(const Request& request, const Report& report, InstalledPackages& installed) {
  const std::string_view script = request.script.path;
  const std::string_view folder = script.substr(0, script.rfind('/') + 1);
  const bool looks_anywhere = may_change_its_search_path(report);
  const auto is_taken = [&](std::string_view part) {
    const std::string name = top_level_of(part);
    return is_standard_module(Language::python, name) || installed.contains(name);
  };
  const auto stands_in = [&](const File& file) {
    const std::string_view path = file.path;
    if (!path.ends_with(".py") && !path.ends_with(".pyc") && !path.ends_with(".so")) return false;
    if (looks_anywhere) return std::ranges::any_of(split_fields(path, '/'), is_taken);
    return path.starts_with(folder) && is_taken(path.substr(folder.size()));
  };
  return stands_in(request.script) || std::ranges::any_of(request.inputs, stands_in);
}

// Packages read variables, and matplotlib a file, as they are loaded.
bool may_configure_packages(const Request& request, const Report& report) {
  return std::ranges::count(request.inputs, "matplotlibrc", &File::path) > 0 ||
         std::ranges::any_of(report.files, [](const FileReport& file) {
           return std::ranges::count(file.effects, Effect::environment, &EffectSite::effect) > 0;
         });
}

}  // namespace

std::optional<Preload> python_preload_for(const Request& request, const Report& report,
                                          InstalledPackages& installed) {
  if (has_a_stand_in(request, report, installed)) return std::nullopt;
  static const ModuleNames kQuiet = quiet_standard_modules();
  ModuleNames standard;
  Packages packages;
  for (const Import* import : sure_imports(report)) {
    const std::string top_level = top_level_of(import->module);
    if (is_standard_module(Language::python, top_level)) {
      if (kQuiet.contains(top_level)) standard.insert(top_level);
    } else if (installed.contains(top_level)) {
      add_package(*import, installed, packages);
    }
  }
  if (packages.size() > kMostPackages || may_configure_packages(request, report)) packages.clear();
  Preload preload = preload_of(std::move(packages));
  // Any package that is not well known may read any variable as it loads.
  if (!preload.is_well_known && !request.invocation.variables.empty()) preload = {};
  preload.standard = std::move(standard);
  return preload;
}

Preload likely_python_preload(const Policy& policy, InstalledPackages& installed) {
  const std::vector<std::string> entries = policy.allowed_entries(Language::python);
  // A denylist that takes only a part out of pandas, as `agent` does, expects it to be used.
  const bool expects_pandas =
      std::ranges::any_of(policy.denied_entries(Language::python),
                          [](const std::string& entry) { return entry.starts_with("pandas."); });
  Packages packages;
  for (const char* name : {"pandas", "numpy"}) {
    if ((expects_pandas || std::ranges::count(entries, name) > 0) &&
        policy.match(Language::python, name).allowed && installed.contains(name)) {
      add_package({name}, installed, packages);
    }
  }
  return preload_of(std::move(packages));
}

ModuleNames quiet_standard_modules() {
  ModuleNames names;
  for (const std::string_view name : words(kQuietStandardModules)) names.emplace(name);
  return names;
}

}  // namespace importgate
