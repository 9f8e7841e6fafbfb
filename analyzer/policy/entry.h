// One item of an allow or deny list.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/policy/name_pattern.h"
#include "analyzer/report/report.h"

namespace importgate {

enum class List { allow, deny };

// Where something is written.
struct Place {
  // A path, a built-in's name, or `--allow` or `--deny`.
  std::string file;
  // 0 where there is none.
  std::size_t line = 0;
  auto operator<=>(const Place&) const = default;
};

struct Entry {
  enum class Kind { name, pattern, standard_library, everything };

  List list = List::allow;
  Kind kind = Kind::name;
  std::string written;
  // The same for every spelling of the entry: `pkg` for `pkg.*`, `fs` for `node:fs`.
  std::string canonical;
  std::optional<NamePattern> pattern;
  Place place;
};

// Whether a name is the path of the project's own files, such as "./src/api".
inline bool is_own_path(std::string_view name) {
  return name.starts_with("./");
}

// Throws a PolicyError that gives the cause, to which the caller adds the place.
Entry parse_entry(Language language, List list, std::string_view text);

}  // namespace importgate
