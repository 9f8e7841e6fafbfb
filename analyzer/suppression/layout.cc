#include "analyzer/suppression/layout.h"

#include <algorithm>

#include "analyzer/javascript/lexer.h"
#include "analyzer/source/python_lexer.h"
#include "analyzer/source/syntax_fault.h"
#include "analyzer/words.h"

namespace importgate {
namespace {

// Between two tokens there is only space and comments.
void add_comments(std::string_view text, std::size_t begin, std::size_t end,
                  std::string_view opener, Layout& layout) {
  text = text.substr(0, end);
  while (begin < end) {
    if (text.substr(begin).starts_with(opener)) {
      const std::size_t stop = std::min(text.find('\n', begin), end);
      layout.comments.push_back(
          {static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(stop)});
      begin = stop;
    } else if (text.substr(begin).starts_with("/*")) {
      begin = std::min(text.find("*/", begin + 2), end) + 2;
    } else {
      ++begin;
    }
  }
}

Layout python_layout(std::string_view text) {
  Layout layout;
  PythonLexer lexer(text);
  std::size_t previous_end = 0;
  while (const LogicalLine* line = lexer.next_line()) {
    layout.statements.push_back({line->tokens.front().begin, line->tokens.back().end});
    for (const Token& token : line->tokens) {
      add_comments(text, previous_end, token.begin, "#", layout);
      previous_end = token.end;
    }
  }
  add_comments(text, previous_end, text.size(), "#", layout);
  return layout;
}

Layout javascript_layout(std::string_view text) {
  Layout layout;
  std::vector<bool> holds_statements{true};  // for the script, and each open bracket
  std::string_view previous = ";";
  std::size_t previous_end = 0;
  bool may_end = true;
  const javascript::Tokens tokens = javascript::split_into_tokens(text);
  for (const javascript::Token& token : tokens.all) {
    add_comments(text, previous_end, token.begin, "//", layout);
    const std::string_view word = text.substr(token.begin, token.end - token.begin);
    const bool starts =
        token.starts_line && holds_statements.back() && may_end && !is_one_of(word, ". ?. ? :");
    if (starts || layout.statements.empty()) layout.statements.push_back({token.begin, token.end});
    layout.statements.back().end = token.end;
    if (is_one_of(word, "( [ {")) {
      holds_statements.push_back(
          word == "{" &&
          !is_one_of(previous, "import export default const let var return = ( [ , : ? || ?? &&"));
    } else if (is_one_of(word, ") ] }") && holds_statements.size() > 1) {
      holds_statements.pop_back();
    }
    may_end = token.ends_operand || is_one_of(word, "; { } :");
    previous = word;
    previous_end = token.end;
  }
  add_comments(text, previous_end, text.size(), "//", layout);
  return layout;
}

}  // namespace

Layout layout_of(std::string_view text, Language language) {
  try {
    return language == Language::python ? python_layout(text) : javascript_layout(text);
  } catch (const SyntaxFault&) {
    return {};
  }
}

}  // namespace importgate
