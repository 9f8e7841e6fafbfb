// The analyzer's entry point: bytes in, a report out. It touches no file, process or clock.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/policy/policy.h"
#include "analyzer/report/report.h"

namespace importgate {

enum class Purpose {
  lint,  // the author is trusted: `type_checking` applies
  run,   // the author is not
};

// JavaScript names local code by path. Paths here are relative to one root, with `/` between their
// parts and no `.` or `..`. For a run the root is the workspace, which no import may leave.
struct CheckContext {
  Purpose purpose = Purpose::lint;
  // What holds the file, for relative imports. Python: its package, "shop" for shop/lamp.py.
  // JavaScript: its folder, "shop/parts" for shop/parts/lamp.js, and "" at the root.
  std::string package;
  // Python: whether a top-level name is a module of the project or request, whose source the caller
  // scans too, and is not an installed one. A standard name is never taken as local.
  // JavaScript: whether the file at exactly this path is one that the caller scans as JavaScript.
  std::function<bool(std::string_view name_or_path)> is_local;
  // JavaScript: whether any file, scanned or not, is at this path; or any folder, if it ends in
  // `/`. Node tries several files for one name, and the first that exists must be scanned or be
  // JSON. Without both functions, no relative import is local.
  std::function<bool(std::string_view path)> exists;
  // The bytes are a string in UTF-8, not a file's, so a coding line in them means nothing.
  bool is_text = false;
  // Whether a front end looks for HTTP requests. check_source sets it, by the policy.
  bool finds_requests = false;
};

// By the extension, in either case. analyzer/languages/front_ends.cc lists them.
std::optional<Language> language_of(std::string_view path);

// For JavaScript, the report's `text` is exactly what Node is to be given.
FileReport check_source(const std::string& path, std::string_view bytes, Language language,
                        const Policy& policy, const CheckContext& context = {});

}  // namespace importgate
