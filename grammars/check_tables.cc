// Fails the build if the Python grammar's tables are not what analyzer/python/lr assumes.
// CheckTables.cmake reads the GRAMMAR_ values from the generated parser and its scanner.
#include <algorithm>

#include "analyzer/python/lr/table_limits.h"
#include "analyzer/python/syntax/keywords.h"

namespace importgate {
namespace {

constexpr bool are_in_grammar(std::string_view rules) {
  constexpr std::string_view kAll = " " GRAMMAR_RULES " ";
  while (!rules.empty()) {
    const std::string_view rule = rules.substr(0, rules.find(' '));
    rules.remove_prefix(std::min(rule.size() + 1, rules.size()));
    std::size_t at = kAll.find(rule);
    while (at != std::string_view::npos && (kAll[at - 1] != ' ' || kAll[at + rule.size()] != ' ')) {
      at = kAll.find(rule, at + 1);
    }
    if (at == std::string_view::npos) return false;
  }
  return true;
}

static_assert(GRAMMAR_LANGUAGE_VERSION == kTableLayout, "the tables have another layout");
static_assert(std::uint64_t{GRAMMAR_STATE_COUNT} * GRAMMAR_SYMBOL_COUNT <= kMaxTableCells,
              "the tables' cells do not fit in the cache");
static_assert(GRAMMAR_LAST_LEX_STATE < kLexStates, "the lexer starts in too many states");
static_assert(GRAMMAR_STATES_WITHOUT_LEXER == 0,
              "an extra is a rule and not a token, which the LR parser cannot reduce");
static_assert(GRAMMAR_OTHER_LEXER_CALLS == 0,
              "the grammar calls a function of TSLexer that GrammarLexer leaves null");
static_assert(are_in_grammar(kValueRules) && are_in_grammar(kTargetRules),
              "the grammar has renamed a rule that ConflictResolver looks for");
// GrammarLexer takes any word that is not in kKeywords for a name. Such a word does not compile
// here.
static_assert(KeywordSet(GRAMMAR_KEYWORDS).intersects("import"),
              "the grammar's keywords were not found in its source");

}  // namespace
}  // namespace importgate
