// Reads policies from TOML and JSON. The caller supplies the bytes of any file.
#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/policy/policy.h"

namespace importgate {

inline constexpr std::size_t kMaxPolicyBytes = std::size_t{1} << 20;

// Its message names the place, the cause and, for a misspelling, the nearest right word.
class PolicyError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Gives the bytes of the file at a path, or throws PolicyError.
using PolicyReader = std::function<std::string(const std::string& path)>;

// The last layer: `--allow` and `--deny`.
struct PolicyFlags {
  std::vector<std::string> allow;
  std::vector<std::string> deny;
  // Whose lists they join.
  Language language = Language::python;
};

// `name_or_path` is a built-in's name or a path for `read`. With no reader, only built-ins load.
Policy load_policy(const std::string& name_or_path, const PolicyReader& read = {},
                   const PolicyFlags& flags = {});

// A policy given as text, JSON if it starts with '{' and otherwise TOML. It may extend built-ins
// only.
Policy parse_policy(std::string_view text, const std::string& name = "inline");

// The same for text from a stranger, whose patterns must cost little to compile and to match.
Policy parse_request_policy(std::string_view text);

bool is_built_in_policy(std::string_view name);

// Whether the bytes of a pyproject.toml have a [tool.importgate] table.
bool pyproject_has_policy(std::string_view bytes, const std::string& path);

}  // namespace importgate
