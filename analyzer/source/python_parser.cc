// text -> logical lines -> checks and repairs -> stand-in -> grammar -> tree at the text's offsets
#include "analyzer/source/python_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <string_view>

#include "analyzer/source/python_layout.h"
#include "analyzer/source/python_lexer.h"
#include "analyzer/source/python_repairs.h"
#include "analyzer/source/python_words.h"
#include "analyzer/source/stand_in.h"
#include "analyzer/source/syntax_fault.h"
#include "grammars/strict_parse.h"

extern "C" const TSLanguage* tree_sitter_python();

namespace importgate {
namespace {

// Taking an insertion out of the tree costs a step for each node above it.
constexpr std::size_t kMaxRemovalSteps = std::size_t{1} << 24;
constexpr std::size_t kMaxQuotedBytes = 40;

// Visits offsets in ascending order, and enters no node that holds none of them.
class Descent {
 public:
  explicit Descent(const TSTree* tree) : cursor_(ts_tree_cursor_new(ts_tree_root_node(tree))) {}
  Descent(const Descent&) = delete;
  Descent& operator=(const Descent&) = delete;
  ~Descent() { ts_tree_cursor_delete(&cursor_); }

  TSNode token_at(std::uint32_t offset) { return move_to(offset, false); }
  TSNode outermost_node_from(std::uint32_t offset) { return move_to(offset, true); }
  std::size_t depth() const { return depth_; }

 private:
  // Heads for the first token that ends after `offset`.
  TSNode move_to(std::uint32_t offset, bool stop_at_start) {
    while (true) {
      const TSNode node = ts_tree_cursor_current_node(&cursor_);
      if (ts_node_end_byte(node) > offset) {
        if (stop_at_start && ts_node_start_byte(node) >= offset) return node;
        if (!ts_tree_cursor_goto_first_child(&cursor_)) return node;
        ++depth_;
        continue;
      }
      while (!ts_tree_cursor_goto_next_sibling(&cursor_)) {
        if (!ts_tree_cursor_goto_parent(&cursor_)) return node;
        --depth_;
      }
    }
  }

  TSTreeCursor cursor_;
  std::size_t depth_ = 0;
};

StandIn make_stand_in(std::string_view text) {
  if (text.size() > kMaxSourceBytes) {
    throw SyntaxFault(0, 0, fmt::format("the code is larger than {} MiB", kMaxSourceBytes >> 20),
                      SourceError::Cause::too_large);
  }
  // Decoding leaves neither. CPython would end a comment at the first, and the text at the second.
  if (const std::size_t stray = std::min(text.find('\r'), text.find('\0')); stray < text.size()) {
    throw SyntaxFault(stray, stray + 1, "the code holds a carriage return or a NUL character");
  }
  PythonLexer lexer(text);
  PythonLayout layout;
  StandIn stand_in;
  while (LogicalLine* line = lexer.next_line()) {
    const PythonLayout::Place place = layout.accept(*line);
    const std::vector<Wrap> wraps = repair_line(*line, place.in_match);
    stand_in.add_line(*line, wraps, place.depth);
  }
  layout.finish();
  return stand_in;
}

SyntaxFault explain_refusal(std::string_view text, const StandIn& stand_in,
                            std::uint32_t accepted) {
  const std::uint32_t next = stand_in.skip_space(accepted);
  const std::size_t begin = stand_in.source_offset(next);
  std::size_t end = begin;
  while (end < text.size() && is_name_byte(text[end])) ++end;
  const std::string_view word = text.substr(begin, end - begin);
  if (word == "else" || word == "elif" || word == "except" || word == "finally") {
    return {begin, end,
            fmt::format("invalid syntax: this '{}' belongs to nothing before it", word)};
  }
  if (stand_in.has_line_end({accepted, next}) || begin >= text.size() ||
      (word.empty() && text[begin] <= ' ')) {
    const std::size_t last = stand_in.source_offset(accepted);
    return {last, last, "invalid syntax: the statement is incomplete"};
  }
  if (word.empty()) end = begin + 1;
  if (end - begin > kMaxQuotedBytes) return {begin, end, "invalid syntax: unexpected name"};
  if (text[begin] == '\'' || text[begin] == '"') {
    return {begin, end, "invalid syntax: unexpected string; is a comma or an operator missing?"};
  }
  return {begin, end,
          fmt::format("invalid syntax: unexpected '{}'{}", text.substr(begin, end - begin),
                      word.empty() ? "" : "; is a comma or an operator missing?")};
}

// The stand-in has quotes nowhere else, so the grammar cannot see a string that the lexer did not.
void check_strings_agree(const TSTree* tree, const StandIn& stand_in) {
  Descent descent(tree);
  for (const ByteRange quote : stand_in.quotes()) {
    const TSNode token = descent.token_at(quote.begin);
    const std::string_view type = ts_node_type(token);
    if (ts_node_start_byte(token) != quote.begin || ts_node_end_byte(token) != quote.end ||
        (type != "string_start" && type != "string_end")) {
      throw SyntaxFault(stand_in.source_offset(quote.begin), stand_in.source_offset(quote.end),
                        "invalid syntax: check this string's prefix and quotes");
    }
  }
}

// The grammar takes a line break for a space wherever a statement cannot end.
void check_lines_agree(const TSTree* tree, const StandIn& stand_in) {
  Descent descent(tree);
  for (const std::uint32_t start : stand_in.line_starts()) {
    const std::string_view type = ts_node_type(descent.outermost_node_from(start));
    if (type.ends_with("_statement") || type.ends_with("_definition") ||
        type.ends_with("_clause") || type == "decorator" || type == "block" || type == "module") {
      continue;
    }
    const std::size_t begin = stand_in.source_offset(start);
    throw SyntaxFault(begin, begin + 1,
                      "invalid syntax: the statement before this line is incomplete");
  }
}

// Leaves each inserted token in the tree with no width, and so every node at its source offset.
void remove_insertions(TSTree* tree, const StandIn& stand_in) {
  const std::vector<ByteRange>& insertions = stand_in.insertions();
  std::size_t steps = 0;
  {
    Descent descent(tree);
    for (const ByteRange insertion : insertions) {
      descent.token_at(insertion.begin);
      steps += descent.depth();
      if (steps <= kMaxRemovalSteps) continue;
      const std::size_t begin = stand_in.source_offset(insertion.begin);
      throw SyntaxFault(begin, begin, "too many deeply nested expressions: split them up",
                        SourceError::Cause::too_deep);
    }
  }
  for (const ByteRange insertion : std::views::reverse(insertions)) {
    const TSInputEdit edit{insertion.begin, insertion.end, insertion.begin, {}, {}, {}};
    ts_tree_edit(tree, &edit);
  }
}

}  // namespace

const TSLanguage* python_language() {
  return tree_sitter_python();
}

std::variant<SyntaxTree, SourceError> parse_python(const SourceText& source) {
  try {
    StandIn stand_in = make_stand_in(source.text());
    std::uint32_t accepted = 0;
    SyntaxTree tree(importgate_parse_strictly(python_language(), stand_in.input(), &accepted));
    if (!tree) throw explain_refusal(source.text(), stand_in, accepted);
    check_strings_agree(tree.get(), stand_in);
    check_lines_agree(tree.get(), stand_in);
    remove_insertions(tree.get(), stand_in);
    return tree;
  } catch (const SyntaxFault& fault) {
    return SourceError{fault.cause, source.position_of(fault.begin), source.position_of(fault.end),
                       fault.what()};
  }
}

}  // namespace importgate
