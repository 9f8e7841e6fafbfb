#include "analyzer/python/syntax/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "analyzer/source/syntax_fault.h"
#include "analyzer/words.h"

namespace importgate {
namespace {

SyntaxFault fault_at(const Token& token, const std::string& message) {
  return {token.begin, token.end, message};
}

void check_first_token(const LogicalLine& line) {
  const Token& first = line.tokens.front();
  const std::string_view word = line.text(0);
  if (word == "%") {
    throw fault_at(first, "a magic command (%...) works only in a notebook: remove the line");
  }
  if (line.source.substr(first.begin, 3) == ">>>") {
    throw fault_at(first, "'>>>' is the interactive prompt: remove the prompts and their output");
  }
  if (word == "//") throw fault_at(first, "a Python comment starts with #, not //");
  const bool continues = first.kind >= TokenKind::comma ? !is_one_of(word, "* + - ~ @")
                                                        : line.is_keyword(0, "and or in is as");
  if (continues) {
    throw fault_at(first, fmt::format("a statement cannot start with '{}': to continue the line "
                                      "before, put the whole expression in parentheses",
                                      word));
  }
}

bool ends_too_early(const LogicalLine& line) {
  const std::uint32_t last = line.size() - 1;
  switch (line.tokens[last].kind) {
    case TokenKind::keyword:
      return !line.is_keyword(last, "pass break continue return raise yield");
    case TokenKind::star:
      return !line.is_keyword(last - 1, "import");
    case TokenKind::assign:
    case TokenKind::augmented_assign:
    case TokenKind::arrow:
    case TokenKind::walrus:
    case TokenKind::double_star:
    case TokenKind::other_operator:
      return true;
    default:
      return false;
  }
}

// The grammar reads on into the next line when a statement is incomplete.
void check_last_token(const LogicalLine& line) {
  if (starts_with_block_keyword(line) &&
      line.find(TokenKind::colon, 0, line.size()) == line.size()) {
    throw fault_at(line.tokens.back(),
                   fmt::format("expected ':' at the end of this '{}' line", line.text(0)));
  }
  if (ends_too_early(line)) {
    throw fault_at(line.tokens.back(),
                   fmt::format("the statement is incomplete: something must follow '{}' on the "
                               "same line",
                               line.text(line.size() - 1)));
  }
}

void check_python_2_statements(const LogicalLine& line) {
  constexpr KeywordSet kStatements = "exec print";
  if (!line.keywords.intersects(kStatements)) return;
  for (std::uint32_t index = 0; index + 1 < line.size(); ++index) {
    if (!line.is_keyword(index, kStatements)) continue;
    const TokenKind next = line.tokens[index + 1].kind;
    if (next == TokenKind::name || next == TokenKind::constant || next == TokenKind::string_start) {
      throw fault_at(
          line.tokens[index],
          fmt::format("the {0} statement is Python 2: write {0}(...)", line.text(index)));
    }
  }
}

}  // namespace

bool starts_with_block_keyword(const LogicalLine& line) {
  return line.is_keyword(0, "async class def elif else except finally for if try while with");
}

bool is_match_header(const LogicalLine& line) {
  return line.is_keyword(0, "match") && line.tokens.back().kind == TokenKind::colon;
}

PythonLayout::Place PythonLayout::accept(const LogicalLine& line) {
  check_first_token(line);
  follow_indent(line);
  check_python_2_statements(line);
  check_last_token(line);

  const Place place{blocks_.size() - 1, blocks_.back().is_match};
  header_.reset();
  if (line.tokens.back().kind == TokenKind::colon) {
    if (!starts_with_block_keyword(line) && !is_match_header(line) && !place.in_match) {
      throw fault_at(line.tokens.back(),
                     "the line ends in ':' but starts with no keyword that opens a block");
    }
    header_ = Header{line.tokens.back(), is_match_header(line)};
  }
  return place;
}

void PythonLayout::finish() const {
  if (header_) {
    throw fault_at(header_->colon, "expected an indented block after ':': add a body, or 'pass'");
  }
}

void PythonLayout::follow_indent(const LogicalLine& line) {
  const Token& first = line.tokens.front();
  const Indent indent = line.indent;
  const bool deeper = indent.width > blocks_.back().indent.width;
  while (indent.width < blocks_.back().indent.width) blocks_.pop_back();

  const Indent outer = blocks_.back().indent;
  if (!deeper && indent.width != outer.width) {
    throw fault_at(first, "the indentation matches no outer block: line it up with one");
  }
  if (deeper ? indent.characters <= outer.characters : indent.characters != outer.characters) {
    throw fault_at(first, "the indentation mixes tabs and spaces: use spaces only");
  }
  if (deeper != header_.has_value()) {
    throw fault_at(first, deeper ? "unexpected indent: line this up with the statement before it"
                                 : "expected an indented block: indent this line under the ':'");
  }
  if (!deeper) return;
  if (blocks_.size() > kMaxBlockDepth) {
    throw SyntaxFault(first.begin, first.end,
                      fmt::format("blocks are nested more than {} deep", kMaxBlockDepth),
                      SourceError::Cause::too_deep);
  }
  blocks_.push_back({indent, header_->is_match});
}

}  // namespace importgate
