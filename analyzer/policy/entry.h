// One item of an allow or deny list.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/policy/name_pattern.h"
#include "analyzer/report/report.h"

namespace importgate {

enum class List { allow, deny };

struct Entry {
  enum class Kind { name, pattern, standard_library, everything };

  List list = List::allow;
  Kind kind = Kind::name;
  std::string written;
  // The same for every spelling of the entry: `pkg` for `pkg.*`, `fs` for `node:fs`.
  std::string canonical;
  std::optional<NamePattern> pattern;
};

// Throws a PolicyError that gives the cause, to which the caller adds the place.
Entry parse_entry(Language language, List list, std::string_view text);

}  // namespace importgate
