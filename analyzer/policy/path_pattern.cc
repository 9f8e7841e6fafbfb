#include "analyzer/policy/path_pattern.h"

#include <re2/re2.h>

#include "analyzer/policy/load.h"
#include "analyzer/report/safe_text.h"

namespace importgate {
namespace {

// Forms that other tools give a meaning, and that would match nothing here.
void reject_foreign_syntax(const std::string& glob) {
  if (glob.empty()) throw PolicyError("a path cannot be empty");
  if (glob.starts_with('!')) throw PolicyError("`!` is not supported; list the paths themselves");
  if (glob.find('\\') != std::string::npos) throw PolicyError("write `/` between folders");
  if (glob.find('{') != std::string::npos) {
    throw PolicyError("`{a,b}` is not supported; give each path an item of its own");
  }
  if (("/" + glob + "/").find("/../") != std::string::npos) {
    throw PolicyError("a path cannot leave the policy's folder");
  }
}

// Moves a `[...]` class from the start of `glob` to `expression`.
void translate_class(std::string_view& glob, std::string& expression) {
  const bool negated = glob.starts_with("[!") || glob.starts_with("[^");
  const std::size_t first = negated ? 2 : 1;
  const std::size_t end = glob.find(']', first + 1);
  if (end == std::string_view::npos) throw PolicyError("a `[` is never closed");
  expression += negated ? "[^/" : "[";
  for (const char member : glob.substr(first, end - first)) {
    if (member == '[' || member == ']') expression += '\\';
    expression += member;
  }
  expression += ']';
  glob.remove_prefix(end + 1);
}

std::string translate(std::string_view glob) {
  while (glob.size() > 1 && glob.ends_with('/')) glob.remove_suffix(1);
  if (glob == "." || glob == "/") return "(?s).*";
  std::string expression = glob.find('/') == std::string_view::npos ? "(?s)(?:.*/)?" : "(?s)";
  if (glob.starts_with("./")) glob.remove_prefix(1);
  if (glob.starts_with('/')) glob.remove_prefix(1);

  const auto take = [&](std::string_view wildcard, std::string_view translation) {
    if (!glob.starts_with(wildcard)) return false;
    glob.remove_prefix(wildcard.size());
    expression += translation;
    return true;
  };
  while (!glob.empty()) {
    if (take("**/", "(?:.*/)?") || take("**", ".*") || take("*", "[^/]*") || take("?", "[^/]"))
      continue;
    if (glob.starts_with('[')) {
      translate_class(glob, expression);
    } else {
      expression += RE2::QuoteMeta(std::string(1, glob.front()));
      glob.remove_prefix(1);
    }
  }
  return expression + "(?:/.*)?";
}

}  // namespace

PathPattern::PathPattern(std::string glob) : written_(std::move(glob)) {
  reject_foreign_syntax(written_);
  expression_ = std::make_shared<RE2>(translate(written_), RE2::Quiet);
  if (!expression_->ok()) throw PolicyError("not a path pattern: " + expression_->error());
}

bool PathPattern::covers(std::string_view path) const {
  // No wildcard matches a byte that is not UTF-8, and a file's name may hold some.
  return RE2::FullMatch(to_valid_utf8(path), *expression_);
}

}  // namespace importgate
