// Runs the Python grammar's own lexers and scanner over the grammar's input.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "analyzer/python/lr/grammar_tables.h"
#include "analyzer/python/lr/plain_token.h"
#include "analyzer/python/syntax/grammar_input.h"
#include "analyzer/python/syntax/keywords.h"

namespace importgate {

struct GrammarToken {
  TSSymbol symbol = 0;
  bool is_keyword = false;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  bool operator==(const GrammarToken&) const = default;
};

class GrammarLexer : private TSLexer {
 public:
  GrammarLexer(GrammarTables& tables, const GrammarInput& grammar_input);

  // The first token from `offset` on, as it is read in a parser's state. False if there is none.
  bool read(TSStateId state, std::uint32_t offset, GrammarToken& token);
  // How far that has read.
  std::uint32_t offset() const { return offset_; }

  // A keyword that does not fit becomes a name, unless it is reserved.
  GrammarActions actions_for(TSStateId state, GrammarToken& token) {
    const GrammarActions actions = tables_.actions(state, token.symbol);
    if (!actions.empty() || !token.is_keyword || tables_.is_reserved(state, token.symbol)) {
      return actions;
    }
    token.symbol = language_.keyword_capture_token;
    token.is_keyword = false;
    return tables_.actions(state, token.symbol);
  }

  // The scanner's open blocks and strings, which it changes only when it gives a token.
  std::string save() const;
  void restore(const std::string& saved);

 private:
  static void step(TSLexer* lexer, bool skip);
  static void mark(TSLexer* lexer);
  static bool is_at_end(const TSLexer* lexer);

  bool run_scanner(TSLexerMode mode, std::uint32_t offset, GrammarToken& token);
  TSSymbol& symbol_of(const PlainToken& plain, std::size_t lex_state);
  void move_to(std::uint32_t offset);
  void start(std::uint32_t offset);
  GrammarToken finish(TSSymbol symbol) const;
  // Or 0, if the word is no keyword in any state.
  TSSymbol keyword_spelt_as(const GrammarToken& word);
  void recognise_keyword(TSStateId state, GrammarToken& word);

  GrammarTables& tables_;
  const TSLanguage& language_;
  std::unique_ptr<void, void (*)(void*)> scanner_;
  const char* bytes_;
  std::uint32_t size_;
  std::uint32_t offset_ = 0;
  std::uint32_t next_offset_ = 0;
  std::uint32_t token_begin_ = 0;
  std::optional<std::uint32_t> token_end_;
  // What the grammar's lexer has made of each kind of plain token, or 0. It is slow to ask.
  std::array<TSSymbol, kLexStates * PlainToken::kGaps * PlainToken::kShapes> plain_symbols_{};
  // The same for each keyword.
  std::array<TSSymbol, kKeywords.size()> keyword_symbols_{};
  // A line's end is read several times, since the scanner's tokens there have no width.
  std::uint32_t plain_offset_ = UINT32_MAX;
  PlainToken plain_;
};

}  // namespace importgate
