// The analyzer's entry point: bytes in, a report out. It touches no file, process or clock.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/policy/policy.h"
#include "analyzer/report/report.h"

namespace importgate {

enum class Purpose {
  lint,  // the author is trusted: `type_checking` applies
  run,   // the author is not
};

// Where a project's files and settings lead a JavaScript specifier. With neither a package nor
// `is_own`, they say nothing of it.
struct Resolution {
  // What it may stand for, such as "moment" for "#dates".
  std::vector<std::string> packages;
  // It may lead to the project's own code or data.
  bool is_own = false;
  // Other names that a deny entry may give, such as "./src/api/x.js" from the policy's folder.
  std::vector<std::string> aliases;
  // It is an alias for code that is not scanned, and whose path an entry allows.
  bool is_allowed_by_path = false;

  bool operator==(const Resolution&) const = default;
};

// How one of the project's own modules leads to a denied name.
struct ImportChain {
  std::string denied;
  // In words.
  std::string steps;
};

// JavaScript names local code by path. Paths here are relative to one root, with `/` between their
// parts and no `.` or `..`. For a run the root is the workspace, which no import may leave.
struct CheckContext {
  Purpose purpose = Purpose::lint;
  // What holds the file, for relative imports. Python: its package, "shop" for shop/lamp.py.
  // JavaScript: its folder, "shop/parts" for shop/parts/lamp.js, and "" at the root.
  std::string package;
  // Python: the namespace package that holds `package`, if a relative import climbs out of that.
  std::string enclosing_package;
  // Python: whether a top-level name is a module of the project or request, whose source the caller
  // scans too, and is not an installed one. A standard name is never taken as local.
  // JavaScript: whether the file at exactly this path is one that the caller scans as JavaScript.
  std::function<bool(std::string_view name_or_path)> is_local;
  // JavaScript: whether any file, scanned or not, is at this path; or any folder, if it ends in
  // `/`. Node tries several files for one name, and the first that exists must be scanned or be
  // JSON. Without both functions, no relative import is local.
  std::function<bool(std::string_view path)> exists;
  // JavaScript in a project, in place of those two. `is_required` unless `import` is given it.
  std::function<Resolution(std::string_view specifier, bool is_required)> resolve;
  // Python: whether a dotted name is not the project's, though its top-level name is local.
  std::function<bool(std::string_view name)> is_foreign;
  // For a policy with `indirect`. Takes the name of an import that is not otherwise refused.
  std::function<std::vector<ImportChain>(std::string_view name)> chains_from;
  // Such as ".ts", if the path's own extension does not choose the front end.
  std::string dialect;
  // The bytes are a string in UTF-8, not a file's, so a coding line in them means nothing.
  bool is_text = false;
  // Whether a front end looks for HTTP requests. check_source sets it, by the policy.
  bool finds_requests = false;
};

// By the extension, in either case. analyzer/languages/front_ends.cc lists them.
std::optional<Language> language_of(std::string_view path);

// The front end's `encode_file` makes what the interpreter is to be given from the report's `text`.
FileReport check_source(const std::string& path, std::string_view bytes, Language language,
                        const Policy& policy, const CheckContext& context = {});

}  // namespace importgate
