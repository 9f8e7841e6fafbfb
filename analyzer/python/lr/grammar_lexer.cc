#include "analyzer/python/lr/grammar_lexer.h"

#include <algorithm>
#include <array>

namespace importgate {

// The grammar calls none of TSLexer's other functions.
GrammarLexer::GrammarLexer(GrammarTables& tables, const GrammarInput& grammar_input)
    : TSLexer{.advance = step, .mark_end = mark, .eof = is_at_end},
      tables_(tables),
      language_(tables.language()),
      scanner_(language_.external_scanner.create(), language_.external_scanner.destroy),
      bytes_(grammar_input.bytes().c_str()),
      size_(static_cast<std::uint32_t>(grammar_input.bytes().size())) {}

bool GrammarLexer::read(TSStateId state, std::uint32_t offset, GrammarToken& token) {
  const TSLexerMode mode = language_.lex_modes[state];
  const PlainToken plain =
      offset == plain_offset_ ? plain_ : plain_token_at(bytes_, std::min(offset, size_));
  TSSymbol& known = symbol_of(plain, mode.lex_state);
  // Outside strings, the scanner has nothing to give between two tokens of one line.
  const bool needs_scanner = known == 0 || plain.gap == PlainToken::Gap::line_end;
  if (needs_scanner && run_scanner(mode, offset, token)) {
    plain_offset_ = offset;
    plain_ = plain;
    return true;
  }
  if (known != 0) {
    token = {.symbol = known, .begin = plain.begin, .end = plain.end};
    offset_ = plain.end;
  } else {
    start(offset);
    if (!language_.lex_fn(this, mode.lex_state)) return false;
    token = finish(result_symbol);
    const bool is_word = token.symbol == language_.keyword_capture_token;
    if (plain.shape != PlainToken::kNotPlain && is_word == (plain.shape == PlainToken::kWord) &&
        token.begin == plain.begin && token.end == plain.end) {
      known = token.symbol;
    }
  }
  if (token.symbol == language_.keyword_capture_token) recognise_keyword(state, token);
  return true;
}

bool GrammarLexer::run_scanner(TSLexerMode mode, std::uint32_t offset, GrammarToken& token) {
  if (mode.external_lex_state == 0) return false;
  const auto& external = language_.external_scanner;
  const std::size_t row = std::size_t{mode.external_lex_state} * language_.external_token_count;
  start(offset);
  if (!external.scan(scanner_.get(), this, external.states + row)) return false;
  token = finish(external.symbol_map[result_symbol]);
  return true;
}

TSSymbol& GrammarLexer::symbol_of(const PlainToken& plain, std::size_t lex_state) {
  const std::size_t row = (lex_state * PlainToken::kGaps) + static_cast<std::size_t>(plain.gap);
  return plain_symbols_.at((row * PlainToken::kShapes) + plain.shape);
}

TSSymbol GrammarLexer::keyword_spelt_as(const GrammarToken& word) {
  const Keyword keyword = keyword_of({bytes_ + word.begin, word.end - word.begin});
  if (keyword == kNoKeyword) return 0;
  TSSymbol& symbol = keyword_symbols_[keyword];
  if (symbol == 0) {
    start(word.begin);
    if (language_.keyword_lex_fn(this, 0) && token_end_ == word.end) symbol = result_symbol;
  }
  return symbol;
}

void GrammarLexer::recognise_keyword(TSStateId state, GrammarToken& word) {
  const TSSymbol keyword = keyword_spelt_as(word);
  if (keyword == 0) return;
  if (tables_.actions(state, keyword).empty() && !tables_.is_reserved(state, keyword)) return;
  word.symbol = keyword;
  word.is_keyword = true;
}

std::string GrammarLexer::save() const {
  std::array<char, TREE_SITTER_SERIALIZATION_BUFFER_SIZE> buffer;
  return {buffer.data(), language_.external_scanner.serialize(scanner_.get(), buffer.data())};
}

void GrammarLexer::restore(const std::string& saved) {
  language_.external_scanner.deserialize(scanner_.get(), saved.data(),
                                         static_cast<unsigned>(saved.size()));
}

void GrammarLexer::step(TSLexer* lexer, bool skip) {
  auto& self = static_cast<GrammarLexer&>(*lexer);
  self.move_to(self.next_offset_);
  if (skip) self.token_begin_ = self.offset_;
}

void GrammarLexer::mark(TSLexer* lexer) {
  auto& self = static_cast<GrammarLexer&>(*lexer);
  self.token_end_ = self.offset_;
}

bool GrammarLexer::is_at_end(const TSLexer* lexer) {
  const auto& self = static_cast<const GrammarLexer&>(*lexer);
  return self.offset_ == self.size_;
}

// At the end it stays, on the string's final NUL.
void GrammarLexer::move_to(std::uint32_t offset) {
  offset_ = std::min(offset, size_);
  const GrammarInput::Character character = GrammarInput::character_of(bytes_[offset_]);
  lookahead = character.code;
  next_offset_ = offset_ + character.width;
}

void GrammarLexer::start(std::uint32_t offset) {
  move_to(offset);
  result_symbol = 0;
  token_begin_ = offset_;
  token_end_.reset();
}

GrammarToken GrammarLexer::finish(TSSymbol symbol) const {
  const std::uint32_t end = token_end_.value_or(offset_);
  return {.symbol = symbol, .begin = std::min(token_begin_, end), .end = end};
}

}  // namespace importgate
