// text -> tokens -> the grammar's input that the grammar cannot misread -> tree
#include "analyzer/javascript/parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "analyzer/javascript/lexer.h"
#include "analyzer/javascript/limits.h"
#include "analyzer/source/syntax_fault.h"
#include "analyzer/words.h"
#include "grammars/strict_parse.h"

extern "C" const TSLanguage* tree_sitter_javascript();

namespace importgate::javascript {
namespace {

class GrammarInput {
 public:
  GrammarInput(std::string_view text, const std::vector<Token>& tokens)
      : text_(text), tokens_(tokens), bytes_(text.size(), ' ') {
    for (std::size_t i = 0; i < tokens_.size(); i = after_attributes(i)) {
      if (!is_leading_label(i) && !is_leading_label(i - 1)) write_token(i);
      if (i > 0 && tokens_[i].starts_line) bytes_[tokens_[i].begin - 1] = line_break_before(i);
    }
  }

  // The language puts a semicolon before a token that starts a line and does not fit. The grammar
  // does so only before some tokens.
  bool insert_semicolon(const Token& token) {
    if (token.begin == 0 || bytes_[token.begin - 1] != '\n') return false;
    bytes_[token.begin - 1] = ';';
    return true;
  }

  TSInput input() { return input_of(bytes_); }

 private:
  // Empty before the start and past the end.
  std::string_view spelling(std::size_t i) const {
    return i < tokens_.size() ? text_.substr(tokens_[i].begin, tokens_[i].end - tokens_[i].begin)
                              : "";
  }
  bool is(std::size_t i, TokenType type) const {
    return i < tokens_.size() && tokens_[i].type == type;
  }
  bool is_word(std::size_t i, std::string_view words) const {
    return is(i, TokenType::word) && is_one_of(spelling(i), words);
  }
  bool is_name_in_line(std::size_t i) const {
    return is(i, TokenType::word) && !tokens_[i].starts_line && !is_word(i, "in instanceof of");
  }
  bool starts_operand(std::size_t i) const {
    if (i >= tokens_.size() || spelling(i).starts_with('}')) return false;
    if (is(i, TokenType::punctuation)) return is_one_of(spelling(i), "( [ { + - ! ~ ++ --");
    return !is_word(i, "in instanceof");
  }

  // The grammar knows neither `assert {...}` nor attributes on `export`, and they load nothing.
  std::size_t after_attributes(std::size_t i) const {
    if (!is(i, TokenType::string) || !is_word(i - 1, "from import") ||
        !is_word(i + 1, "with assert") || spelling(i + 2) != "{") {
      return i + 1;
    }
    std::size_t end = i + 3;
    while (spelling(end + 1) == ":" && is(end + 2, TokenType::string) &&
           (is(end, TokenType::word) || is(end, TokenType::string))) {
      end += spelling(end + 3) == "," ? 4 : 3;
    }
    return spelling(end) == "}" ? end + 1 : i + 1;
  }

  // The grammar would take the block of `() => {a: b}` for an object. A label binds no variable.
  bool is_leading_label(std::size_t i) const {
    if (spelling(i + 1) != ":" || spelling(i - 1) != "{" || !is(i, TokenType::word) ||
        is_reserved_word(spelling(i)) || is_word(i + 2, "async function let")) {
      return false;
    }
    return i == 1 || spelling(i - 2) == "=>" || is_word(i - 2, "else") ||
           tokens_[i - 2].closes == Group::header || tokens_[i - 2].closes == Group::for_header;
  }

  char line_break_before(std::size_t i) const {
    const Token& last = tokens_[i - 1];
    // The grammar would end the statement here, and so miss the module of `export {a} from "m"`.
    if (is_word(i - 1, "export") || (last.closes == Group::exports && is_word(i, "from")))
      return ' ';
    if (is_word(i - 1, "let") && starts_operand(i) && !is_reserved_word(spelling(i))) return ' ';
    // The grammar would go on, to call or index what cannot be.
    const bool postfix = last.ends_operand && is_one_of(spelling(i - 1), "++ --");
    if (last.closes == Group::arrow_body && starts_operand(i)) return ';';
    if (postfix && is_one_of(spelling(i).substr(0, 1), "( [ `")) return ';';
    return '\n';
  }

  void write_token(std::size_t i) {
    const Token& token = tokens_[i];
    const std::string_view written = spelling(i);
    bytes_.replace(token.begin, written.size(), written);
    const auto fill = [&](std::size_t kept_first, std::size_t kept_last) {
      const std::size_t size = written.size() - kept_first - kept_last;
      bytes_.replace(token.begin + kept_first, size, size, '_');
    };
    switch (token.type) {
      case TokenType::regex:
        bytes_[token.end - 1] = '/';
        [[fallthrough]];
      case TokenType::string:
        return fill(1, 1);
      case TokenType::template_text:
        return fill(1, written.ends_with('`') ? 1 : 2);
      case TokenType::property:
        if (!is_word(i - 2, "import new") || !is_one_of(written, "meta target")) {
          fill(written.starts_with('#') ? 1 : 0, 0);
        }
        return;
      case TokenType::word:
        if (!is_keyword(i)) return fill(0, 0);
        // The grammar may take `await (x)` for a call. `void` binds just as tightly.
        if (written == "await" && !is_word(i - 1, "for") && !is_word(i + 1, "using")) {
          bytes_.replace(token.begin, written.size(), "void ");
        }
        return;
      default:
        return;
    }
  }

  // Every other word becomes underscores, so that the grammar sees no keyword in it.
  bool is_keyword(std::size_t i) const {
    const std::string_view word = spelling(i);
    if (word == "await") return starts_operand(i + 1);
    if (word == "using") return is_name_in_line(i + 1);
    if (word == "async") return i + 1 < tokens_.size() && !tokens_[i + 1].starts_line;
    if (is_one_of(word, "as from get let of set static yield")) return true;
    if (!is_reserved_word(word)) return false;
    // In `{a as null}` and `{null as a}`, any word may name an export.
    if (is_word(i - 1, "as") && !tokens_[i].starts_line && is_one_of(spelling(i + 1), ", } from")) {
      return false;
    }
    return !is_one_of(spelling(i - 1), "{ ,") || !is_word(i + 1, "as") || !is_name_in_line(i + 2);
  }

  std::string_view text_;
  const std::vector<Token>& tokens_;
  std::string bytes_;
};

SyntaxFault unexpected(std::string_view text, const Token& token) {
  const std::string_view written = text.substr(token.begin, token.end - token.begin);
  const bool quotable = written.size() <= kMaxQuotedBytes && token.type != TokenType::string &&
                        token.type != TokenType::template_text;
  return {token.begin, token.end,
          quotable ? fmt::format("invalid syntax: unexpected '{}'", written)
                   : "invalid syntax: is a comma or an operator missing before this?"};
}

}  // namespace

Parse parse(std::string_view text) {
  const Tokens tokens = split_into_tokens(text);
  GrammarInput grammar_input(text, tokens.all);
  Parse result{.html_comment = tokens.html_comment};
  for (const Token& token : tokens.all) {
    if (token.type == TokenType::regex) result.regexes.push_back(token.begin);
  }
  for (std::size_t reparsed = 0;;) {
    std::uint32_t accepted = 0;
    result.tree.reset(importgate_parse_strictly(tree_sitter_javascript(), grammar_input.input(),
                                                &accepted, nullptr));
    if (result.tree) return result;
    const auto next = std::ranges::upper_bound(tokens.all, accepted, {}, &Token::end);
    if (next == tokens.all.end()) {
      const std::size_t end = tokens.all.empty() ? 0 : tokens.all.back().end;
      throw SyntaxFault(end, end, "invalid syntax: the statement is incomplete");
    }
    if (!grammar_input.insert_semicolon(*next)) throw unexpected(text, *next);
    reparsed += accepted;
    if (reparsed > std::min(kMaxReparsedBytes, text.size() * kMaxReparses)) {
      throw SyntaxFault(next->begin, next->end,
                        "too many statements end only because the next line cannot continue them: "
                        "add semicolons",
                        SourceError::Cause::too_deep);
    }
  }
}

}  // namespace importgate::javascript
