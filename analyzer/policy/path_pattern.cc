#include "analyzer/policy/path_pattern.h"

#include <utility>

#include "analyzer/policy/glob.h"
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

// The same pattern, as a glob for the whole path from the policy's folder.
std::string anchored(std::string_view glob) {
  while (glob.size() > 1 && glob.ends_with('/')) glob.remove_suffix(1);
  if (glob == "." || glob == "/") return "**";
  if (glob.find('/') == std::string_view::npos) return std::string("**/").append(glob);
  if (glob.starts_with("./")) glob.remove_prefix(1);
  if (glob.starts_with('/')) glob.remove_prefix(1);
  return std::string(glob);
}

}  // namespace

PathPattern::PathPattern(std::string glob, std::string folder)
    : written_(std::move(glob)), folder_(std::move(folder)) {
  reject_foreign_syntax(written_);
  if (to_valid_utf8(written_) != written_) throw PolicyError("a path must be valid UTF-8");
  try {
    glob_ = std::make_shared<const Glob>(anchored(written_), Glob::Dialect::policy);
  } catch (const GlobError& error) {
    throw PolicyError(error.what());
  }
}

bool PathPattern::covers(std::string_view path) const {
  return path.starts_with(folder_) && glob_->matches_path_or_folder(path.substr(folder_.size()));
}

}  // namespace importgate
