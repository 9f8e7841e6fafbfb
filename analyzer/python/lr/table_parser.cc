#include "analyzer/python/lr/table_parser.h"

#include <span>
#include <utility>
#include <vector>

#include "analyzer/python/lr/conflict_resolver.h"
#include "analyzer/python/lr/grammar_lexer.h"
#include "analyzer/python/lr/grammar_tables.h"

namespace importgate {
namespace {

constexpr std::uint32_t kNone = ParseNode::kNone;

class Parser {
 public:
  explicit Parser(const GrammarInput& grammar_input)
      : tables_(GrammarTables::python()),
        language_(tables_.language()),
        lexer_(tables_, grammar_input),
        conflicts_(tables_, lexer_, stack_, 4 * (grammar_input.bytes().size() + 4096)) {
    tree_.nodes.reserve(2 * grammar_input.token_count());
  }

  std::optional<ParseTree> run() && {
    GrammarToken token;
    if (!lexer_.read(kStartState, 0, token)) return std::nullopt;
    while (true) {
      const GrammarActions actions = lexer_.actions_for(stack_.back().state, token);
      if (actions.empty()) return std::nullopt;
      const TSParseAction* action = &actions.front().action;
      if (actions.size() > 1) action = conflicts_.choose(actions, token);
      if (action == nullptr) return std::nullopt;
      if (action->type == TSParseActionTypeReduce) {
        reduce(*action);
      } else if (action->type == TSParseActionTypeShift && !action->shift.extra) {
        shift(token, action->shift.state);
        if (!lexer_.read(action->shift.state, token.end, token)) return std::nullopt;
      } else if (action->type == TSParseActionTypeAccept) {
        return accept(token);
      } else {
        return std::nullopt;
      }
    }
  }

 private:
  // Puts one node around all that the item has.
  void show(StackItem& item, TSSymbol symbol) {
    const auto id = static_cast<std::uint32_t>(tree_.nodes.size());
    tree_.nodes.push_back({language_.public_symbol_map[symbol], item.begin, item.end, item.first});
    item.first = id;
    item.last = id;
    item.is_hidden = false;
  }

  void shift(const GrammarToken& token, TSStateId state) {
    StackItem& item = stack_.emplace_back();
    item.state = state;
    item.begin = token.begin;
    item.end = token.end;
    if (language_.symbol_metadata[token.symbol].visible) show(item, token.symbol);
  }

  void rename(std::span<StackItem> children, std::size_t production) {
    const TSSymbol* aliases =
        language_.alias_sequences + (production * language_.max_alias_sequence_length);
    for (StackItem& child : children) {
      const TSSymbol alias = *aliases++;
      if (alias == 0) continue;
      if (child.is_hidden) show(child, alias);
      tree_.nodes[child.first].symbol = language_.public_symbol_map[alias];
    }
  }

  void append(StackItem& whole, const StackItem& part) {
    whole.end = part.end;
    if (part.first == kNone) return;
    (whole.first == kNone ? whole.first : tree_.nodes[whole.last].next_sibling) = part.first;
    whole.last = part.last;
  }

  void reduce(const TSParseAction& action) {
    const auto& rule = action.reduce;
    // Most reductions only give one item another name.
    if (rule.child_count != 1 || rule.production_id != 0) join(action);
    StackItem& whole = stack_.back();
    whole.state = tables_.state_after(std::prev(&whole)->state, rule.symbol);
    whole.is_hidden = true;
    if (language_.symbol_metadata[rule.symbol].visible) show(whole, rule.symbol);
  }

  // Leaves one item for all of a rule's children.
  void join(const TSParseAction& action) {
    const auto& rule = action.reduce;
    const std::size_t place = stack_.size() - rule.child_count;
    if (rule.child_count == 0) {
      stack_.push_back({.begin = stack_.back().end, .end = stack_.back().end});
    } else if (rule.production_id != 0) {
      rename(std::span(stack_).subspan(place), rule.production_id);
    }
    StackItem& whole = stack_[place];
    for (const StackItem& part : std::span(stack_).subspan(place + 1)) append(whole, part);
    stack_.erase(stack_.begin() + static_cast<std::ptrdiff_t>(place) + 1, stack_.end());
  }

  // The root reaches to the end of the text.
  ParseTree accept(const GrammarToken& end) {
    tree_.root = stack_.back().first;
    ParseNode& root = tree_.nodes[tree_.root];
    if (root.first_child == kNone) root.begin = end.begin;
    root.end = end.end;
    return std::move(tree_);
  }

  GrammarTables& tables_;
  const TSLanguage& language_;
  GrammarLexer lexer_;
  std::vector<StackItem> stack_{StackItem{}};
  ConflictResolver conflicts_;
  ParseTree tree_;
};

}  // namespace

std::optional<ParseTree> parse_by_tables(const GrammarInput& grammar_input) {
  return Parser(grammar_input).run();
}

}  // namespace importgate
