#include "analyzer/source/python_parser.h"

extern "C" const TSLanguage* tree_sitter_python();

namespace importgate {

const TSLanguage* python_language() { return tree_sitter_python(); }

std::variant<SyntaxTree, SourceError> parse_python(const SourceText& source) {
  const std::unique_ptr<TSParser, decltype(&ts_parser_delete)> parser(ts_parser_new(),
                                                                      ts_parser_delete);
  ts_parser_set_language(parser.get(), python_language());
  SyntaxTree tree(ts_parser_parse_string(parser.get(), nullptr, source.text().data(),
                                         static_cast<std::uint32_t>(source.text().size())));
  if (ts_node_has_error(ts_tree_root_node(tree.get()))) {
    return SourceError{SourceError::Cause::syntax, {}, {}, "invalid syntax"};
  }
  return tree;
}

}  // namespace importgate
