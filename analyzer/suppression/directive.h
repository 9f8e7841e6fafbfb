// The text of a comment such as `# importgate: allow os, sys -- why`.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace importgate {

inline constexpr std::string_view kDirectiveMark = "importgate:";

struct Directive {
  std::vector<std::string> names;
  std::string reason;
  // What is wrong with it; empty if nothing is.
  std::string_view fault;
};

// After code, the directive may follow another tool's comment. In a comment that `stands_alone` it
// comes first, so that a line which was commented out says nothing.
std::optional<Directive> read_directive(std::string_view comment, bool stands_alone);

std::string_view trimmed(std::string_view text);

}  // namespace importgate
