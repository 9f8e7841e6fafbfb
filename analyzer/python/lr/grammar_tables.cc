#include "analyzer/python/lr/grammar_tables.h"

#include <algorithm>

#include "analyzer/python/syntax/parser.h"

namespace importgate {

GrammarTables& GrammarTables::python() {
  static GrammarTables tables(*python_language());
  return tables;
}

bool GrammarTables::is_reserved(TSStateId state, TSSymbol keyword) const {
  const std::size_t size = language_.max_reserved_word_set_size;
  const std::size_t set = language_.lex_modes[state].reserved_word_set_id;
  return set != 0 &&
         std::ranges::count(std::span(language_.reserved_words + (set * size), size), keyword) != 0;
}

// A short row is a count of groups. A group is a cell, a count of symbols, and the symbols that
// have it.
std::uint16_t GrammarTables::search_row(TSStateId state, TSSymbol symbol) const {
  if (state < language_.large_state_count) {
    return language_.parse_table[(state * language_.symbol_count) + symbol];
  }
  const std::uint16_t* row = language_.small_parse_table +
                             language_.small_parse_table_map[state - language_.large_state_count];
  for (std::uint16_t groups = *row++; groups > 0; --groups) {
    const std::uint16_t* end = row + 2 + row[1];
    if (std::find(row + 2, end, symbol) != end) return row[0];
    row = end;
  }
  return 0;
}

}  // namespace importgate
