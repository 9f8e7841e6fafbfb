#include "analyzer/python/tree/lower.h"

#include <algorithm>
#include <vector>

#include "analyzer/python/syntax/parser.h"
#include "analyzer/python/tree/node_builder.h"
#include "analyzer/python/words.h"

namespace importgate::python {
namespace {

constexpr std::string_view kNamedTokens =
    "import_prefix positional_separator string_content string_end string_start type_conversion";

struct GrammarSymbol {
  std::string_view type;
  NodeBuilder::Rule rule = nullptr;  // none for a token
};

GrammarSymbol describe(TSSymbol symbol) {
  GrammarSymbol result{ts_language_symbol_name(python_language(), symbol)};
  if (ts_language_symbol_type(python_language(), symbol) != TSSymbolTypeRegular) return result;
  if (is_one_of(result.type, kNamedTokens)) return result;
  // Whatever has no rule still has all its children scanned.
  result.rule = build_plain<Kind::other>;
  for (const auto rules : {expression_rules(), statement_rules(), string_rules()}) {
    const auto found = std::ranges::find(rules, result.type, &NamedRule::type);
    if (found != rules.end()) result.rule = found->rule;
  }
  return result;
}

const std::vector<GrammarSymbol>& grammar_symbols() {
  static const std::vector<GrammarSymbol> symbols = [] {
    std::vector<GrammarSymbol> all(ts_language_symbol_count(python_language()));
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = describe(static_cast<TSSymbol>(i));
    return all;
  }();
  return symbols;
}

struct OpenNode {
  const GrammarSymbol* symbol;
  Span span;
  std::size_t first_part;
};

}  // namespace

void NodeBuilder::start(Span whole, std::span<const Part> all_parts) {
  span = whole;
  parts = all_parts;
  nodes.clear();
  for (const Part& part : parts) {
    if (part.node != kNone) nodes.push_back(part.node);
  }
}

bool NodeBuilder::has_token(std::string_view token) const {
  return std::ranges::any_of(
      parts, [&](const Part& part) { return part.node == kNone && part.type == token; });
}

TextId NodeBuilder::take_text(NodeId id) {
  tree[id].kind = Kind::absent;
  tree[id].child_count = 0;
  return tree[id].text;
}

void NodeBuilder::splice(std::size_t index) {
  const NodeId id = nodes[index];
  const auto inner = tree.children(id);
  nodes.insert(nodes.erase(nodes.begin() + static_cast<std::ptrdiff_t>(index)), inner.begin(),
               inner.end());
  take_text(id);
}

void NodeBuilder::splice_all(std::string_view type) {
  nodes.clear();
  for (const Part& part : parts) {
    if (part.node == kNone) continue;
    nodes.push_back(part.node);
    if (part.type == type) splice(nodes.size() - 1);
  }
}

NodeId lower(const ParseTree& syntax, std::string_view text, std::uint32_t offset, Tree& tree) {
  const std::vector<GrammarSymbol>& symbols = grammar_symbols();
  const auto size = static_cast<std::uint32_t>(text.size());
  NodeBuilder builder(tree, text, offset);
  builder.has_only_ascii_names = syntax.has_only_ascii_names;
  std::vector<OpenNode> open;
  std::vector<Part> parts;

  const auto close = [&] {
    const auto [symbol, span, first_part] = open.back();
    open.pop_back();
    builder.start(span, std::span(parts).subspan(first_part));
    const NodeId built = symbol->rule(builder);
    if (!syntax.lazy_imports.empty() && symbol->type.starts_with("import_")) {
      tree[built].is_lazy = std::ranges::binary_search(syntax.lazy_imports, span.begin - offset);
    }
    parts.erase(parts.begin() + static_cast<std::ptrdiff_t>(first_part) + 1, parts.end());
    parts.back() = {built, span, symbol->type};
  };

  for (ParseCursor cursor(syntax);;) {
    const ParseNode& node = cursor.node();
    const GrammarSymbol& symbol = symbols.at(node.symbol);
    const Span span{offset + std::min(node.begin, size), offset + std::min(node.end, size)};
    if (symbol.rule == nullptr) {
      // Field by field, as the processor would stall on a copy of what it has only just stored.
      Part& part = parts.emplace_back();
      part.span.begin = span.begin;
      part.span.end = span.end;
      part.type = symbol.type;
    } else if (cursor.down()) {
      open.push_back({&symbol, span, parts.size()});
      continue;
    } else {
      builder.start(span, {});
      parts.push_back({symbol.rule(builder), span, symbol.type});
    }
    for (; !open.empty() && !cursor.next(); close()) cursor.up();
    if (open.empty()) return parts.back().node;
  }
}

}  // namespace importgate::python
