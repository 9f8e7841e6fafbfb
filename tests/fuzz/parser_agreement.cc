#include "tests/fuzz/parser_agreement.h"

#include <string>
#include <utility>
#include <vector>

#include "analyzer/python/lr/table_parser.h"
#include "analyzer/python/syntax/parser.h"
#include "analyzer/source/syntax_fault.h"
#include "analyzer/source/syntax_tree.h"
#include "analyzer/words.h"
#include "grammars/strict_parse.h"

namespace importgate::fuzz {
namespace {

// Where the grammar allows both, the runtime may take a value for a target.
bool may_stand_for(TSSymbol ours, TSSymbol theirs) {
  return ours == theirs ||
         is_one_of(std::string(ts_language_symbol_name(python_language(), ours)) + '/' +
                       ts_language_symbol_name(python_language(), theirs),
                   "expression_list/pattern_list list/list_pattern list_splat/list_splat_pattern "
                   "tuple/tuple_pattern parenthesized_expression/tuple_pattern "
                   "tuple/parenthesized_expression");
}

// However their nodes are numbered.
bool are_alike(const ParseTree& one, const ParseTree& other) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pending{{one.root, other.root}};
  while (!pending.empty()) {
    const auto [ours, theirs] = pending.back();
    pending.pop_back();
    if (ours == ParseNode::kNone || theirs == ParseNode::kNone) {
      if (ours != theirs) return false;
      continue;
    }
    const ParseNode& a = one.nodes[ours];
    const ParseNode& b = other.nodes[theirs];
    if (!may_stand_for(a.symbol, b.symbol) || a.begin != b.begin || a.end != b.end) return false;
    pending.emplace_back(a.next_sibling, b.next_sibling);
    pending.emplace_back(a.first_child, b.first_child);
  }
  return true;
}

}  // namespace

Agreement compare_parsers(std::string_view python) try {
  GrammarInput grammar_input = make_grammar_input(python);
  std::uint32_t accepted = 0;
  const SyntaxTree theirs(
      importgate_parse_strictly(python_language(), grammar_input.input(), &accepted, nullptr));
  const std::optional<ParseTree> ours = parse_by_tables(grammar_input);
  if (!ours) return theirs ? Agreement::left_to_runtime : Agreement::refused_by_both;
  return theirs && are_alike(*ours, flatten(*theirs)) ? Agreement::same_tree : Agreement::different;
} catch (const SyntaxFault&) {
  return Agreement::refused_by_lexer;
}

}  // namespace importgate::fuzz
