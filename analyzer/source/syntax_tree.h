// An owner for what tree-sitter parses.
#pragma once

#include <tree_sitter/api.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

namespace importgate {

struct TreeDeleter {
  void operator()(TSTree* tree) const { ts_tree_delete(tree); }
};
using SyntaxTree = std::unique_ptr<TSTree, TreeDeleter>;

// `bytes` must outlive the parse.
inline TSInput input_of(std::string& bytes) {
  const auto read = [](void* payload, std::uint32_t offset, TSPoint, std::uint32_t* size) {
    const std::string& all = *static_cast<const std::string*>(payload);
    const std::size_t start = std::min<std::size_t>(offset, all.size());
    *size = static_cast<std::uint32_t>(all.size() - start);
    return all.data() + start;
  };
  return {&bytes, read, TSInputEncodingUTF8, nullptr};
}

}  // namespace importgate
