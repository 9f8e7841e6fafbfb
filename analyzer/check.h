// The analyzer's entry point: bytes in, a report out. It touches no file, process or clock.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "analyzer/policy/policy.h"
#include "analyzer/report/report.h"

namespace importgate {

enum class Purpose {
  lint,  // the author is trusted: `type_checking` applies
  run,   // the author is not
};

struct CheckContext {
  Purpose purpose = Purpose::lint;
  // The package that holds the file, for relative imports: "shop" for shop/lamp.py.
  std::string package;
  // Whether a top-level name is a module of the project or request, whose source the caller scans
  // too, and is not an installed one. A standard name is never taken as local.
  std::function<bool(std::string_view top_level_name)> is_local;
};

FileReport check_source(std::string path, std::string_view bytes, Language language,
                        const Policy& policy, const CheckContext& context = {});

}  // namespace importgate
