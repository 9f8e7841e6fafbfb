// Python text to a tree-sitter tree that has no error in it.
#pragma once

#include <tree_sitter/api.h>

#include <memory>
#include <variant>

#include "analyzer/source/source_text.h"

namespace importgate {

struct TreeDeleter {
  void operator()(TSTree* tree) const { ts_tree_delete(tree); }
};
using SyntaxTree = std::unique_ptr<TSTree, TreeDeleter>;

const TSLanguage* python_language();

// Every node's byte range points into `source.text()`; its row and column mean nothing. The tree
// may be as deep as the text is long, so walk it without recursion.
std::variant<SyntaxTree, SourceError> parse_python(const SourceText& source);

}  // namespace importgate
