// The imports of TypeScript that leave no trace in the code that runs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/facts.h"
#include "analyzer/source/syntax_tree.h"

namespace importgate::javascript {

struct TypeImport {
  struct Member {
    Span span;
    std::string name;
  };

  Span span;
  std::string specifier;
  std::vector<Member> members;
  // False if the same statement also imports values, and so is judged as any other.
  bool is_whole = true;
};

// Whether a node of this type is only for type checkers, with all that is in it.
bool is_type_syntax(std::string_view type);
// For `import type`, `export type ... from`, and a list in which every name is marked `type`.
bool imports_only_types(TSNode statement, std::string_view text);
bool is_type_specifier(TSNode specifier);
// Whether this name in the tree is the stand-in for `import("m")`.
bool stands_for_import(std::string_view written);

// Adds the import of a statement, with the members that it takes as types.
void add_type_import(TSNode statement, std::string_view text, bool is_whole,
                     std::vector<TypeImport>& imports);
// Adds every import within a type, a declaration, a stand-in or a `/// <reference>` comment.
void add_imports_within(TSNode syntax, std::string_view text, std::vector<TypeImport>& imports);

}  // namespace importgate::javascript
