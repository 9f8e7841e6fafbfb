// An owner for what tree-sitter parses.
#pragma once

#include <tree_sitter/api.h>

#include <memory>

namespace importgate {

struct TreeDeleter {
  void operator()(TSTree* tree) const { ts_tree_delete(tree); }
};
using SyntaxTree = std::unique_ptr<TSTree, TreeDeleter>;

}  // namespace importgate
