// What a file's name, or else its first line, says that it holds.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/report/language_name.h"

namespace importgate::lint {

// Whether a file may be a script though no extension says so.
bool may_be_script(std::string_view name);
// By such a file's name, or its first line: `#!`, or a notebook's header.
std::optional<NamedLanguage> language_of_script(const std::string& path);

// Such as "Vue", for source that has Python's or JavaScript's imports and cannot be scanned. Empty
// for any other file.
std::string_view unreadable_kind_of(std::string_view name);

// The same for a document, by what it holds: a page with a script that imports, or a notebook.
bool may_embed_source(std::string_view name);
std::string_view embedded_source_in(const std::string& path);

// Qt's translations and MPEG streams also end in ".ts".
bool only_looks_like_typescript(std::string_view bytes);

}  // namespace importgate::lint
