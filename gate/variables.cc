#include "gate/variables.h"

#include <algorithm>

#include "gate/base/text.h"

namespace importgate {
namespace {

// A final '*' makes a name a prefix.
constexpr std::string_view kLoadsCode =
    "PYTHON* _PYTHON* __PYVENV_LAUNCHER__ NODE_* IMPORTGATE_* LD_* GCONV_PATH OPENSSL_CONF* "
    "OPENSSL_ENGINES OPENSSL_MODULES MPLBACKEND PYTEST_PLUGINS";
constexpr std::string_view kHarmless =
    "PYTHONHASHSEED PYTHONIOENCODING PYTHONUTF8 PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE "
    "PYTHONOPTIMIZE PYTHONINTMAXSTRDIGITS PYTHONFAULTHANDLER PYTHON_COLORS NODE_ENV "
    "NODE_NO_WARNINGS NODE_DISABLE_COLORS";
constexpr std::string_view kReadAtStartUp =
    "PYTHON* NODE_* UV_* ICU_* OPENSSL_* GLIBC_* MALLOC_* LANG LANGUAGE LC_* LOCPATH TZ TZDIR HOME "
    "XDG_* TMPDIR TEMP TMP OMP_* GOMP_* GOTO_* OPENBLAS_* MKL_* NUMEXPR_* NPY_* NUMPY_* PANDAS_* "
    "ARROW_* MPL* MATPLOTLIB* PILLOW_* SCIPY_* SKLEARN_* JOBLIB_* LOKY_* KMP_* SEABORN_* "
    "SYMPY_* MPMATH_*";

bool is_listed(std::string_view name, std::string_view list) {
  return std::ranges::any_of(words(list), [&](std::string_view entry) {
    return entry.ends_with('*') ? name.starts_with(entry.substr(0, entry.size() - 1))
                                : name == entry;
  });
}

}  // namespace

bool bypasses_the_scan(std::string_view name) {
  return is_listed(name, kLoadsCode) && !is_listed(name, kHarmless);
}

bool is_read_at_start_up(std::string_view name) {
  return is_listed(name, kReadAtStartUp);
}

}  // namespace importgate
