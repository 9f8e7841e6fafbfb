#include "analyzer/javascript/dialect_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string>
#include <utility>

#include "analyzer/javascript/grammar_repairs.h"
#include "analyzer/javascript/limits.h"
#include "analyzer/source/syntax_fault.h"
#include "grammars/strict_parse.h"

extern "C" const TSLanguage* tree_sitter_javascript();
extern "C" const TSLanguage* tree_sitter_typescript();
extern "C" const TSLanguage* tree_sitter_tsx();

namespace importgate::javascript {
namespace {

const TSLanguage* grammar_of(Dialect dialect) {
  if (dialect == Dialect::jsx) return tree_sitter_javascript();
  const TSLanguage* grammar =
      dialect == Dialect::tsx ? tree_sitter_tsx() : tree_sitter_typescript();
  if (grammar == nullptr)
    throw SyntaxFault(0, 0, "this WebAssembly module does not read TypeScript");
  return grammar;
}

class DialectParser {
 public:
  DialectParser(std::string_view text, Dialect dialect)
      : text_(text), dialect_(dialect), grammar_(grammar_of(dialect)) {}

  DialectParse run(Repairs wanted) {
    const bool needs_repairs =
        wanted == Repairs::always || (dialect_ != Dialect::jsx && may_be_misread(text_));
    if (!needs_repairs && attempt({})) return std::move(result_);
    repairs_ = find_repairs(text_, dialect_);
    const std::uint32_t without_repairs = std::exchange(accepted_, 0);
    attempt(repairs_);
    while (!result_.tree) {
      if (!get_further()) fail(std::max(accepted_, without_repairs));
    }
    for (const Repair& repair : repairs_) {
      if (!repair.hides_types) continue;
      result_.hidden_types.push_back(
          {static_cast<std::uint32_t>(repair.begin), static_cast<std::uint32_t>(repair.end())});
    }
    return std::move(result_);
  }

 private:
  // Says whether the grammar took the whole text.
  bool attempt(const std::vector<Repair>& repairs) {
    if (reparsed_ > std::max(text_.size() * kMaxReparses, kMaxReparsedBytes / 8)) {
      throw SyntaxFault(accepted_, accepted_,
                        "too many names are spelt like keywords, or statements lack a semicolon",
                        SourceError::Cause::too_deep);
    }
    std::string bytes(text_);
    for (const Repair& repair : repairs) {
      bytes.replace(repair.begin, repair.stand_in.size(), repair.stand_in);
    }
    std::uint32_t accepted = 0;
    std::size_t tokens_left = kMaxTokens + 1;
    result_.tree.reset(
        importgate_parse_strictly(grammar_, input_of(bytes), &accepted, &tokens_left));
    if (tokens_left == 0) {
      throw SyntaxFault(accepted, accepted,
                        fmt::format("there are more than {} tokens", kMaxTokens),
                        SourceError::Cause::too_deep);
    }
    reparsed_ += text_.size();
    accepted_ = std::max(accepted, accepted_);
    return result_.tree != nullptr;
  }

  bool adopt_if_further(std::vector<Repair> repairs) {
    const std::uint32_t before = accepted_;
    if (!attempt(repairs) && accepted_ == before) return false;
    repairs_ = std::move(repairs);
    return true;
  }

  bool get_further() {
    // A pattern may have matched where it does not belong.
    const std::size_t line_start = text_.substr(0, accepted_).rfind('\n') + 1;
    const std::size_t next_line_end = text_.find('\n', text_.find_first_not_of(" \t\n", accepted_));
    std::vector<Repair> fewer = repairs_;
    const auto removed = std::erase_if(fewer, [&](const Repair& repair) {
      return repair.end() >= line_start && repair.begin <= next_line_end;
    });
    for (const Repair& repair : repairs_at(text_, accepted_)) {
      std::vector<Repair> more = repairs_;
      more.push_back(repair);
      if (adopt_if_further(std::move(more))) return true;
    }
    return removed > 0 && adopt_if_further(std::move(fewer));
  }

  [[noreturn]] void fail(std::size_t offset) const {
    const std::size_t begin = text_.find_first_not_of(" \t\n", offset);
    if (begin == std::string_view::npos) {
      throw SyntaxFault(offset, offset, "invalid syntax: the statement is incomplete");
    }
    std::size_t end = begin;
    while (end < text_.size() && end - begin < kMaxQuotedBytes &&
           std::isalnum(static_cast<unsigned char>(text_[end])) != 0) {
      ++end;
    }
    if (end == begin && std::ispunct(static_cast<unsigned char>(text_[end])) != 0) ++end;
    if (end == begin) throw SyntaxFault(begin, end, "invalid syntax");
    throw SyntaxFault(
        begin, end,
        fmt::format("invalid syntax: unexpected '{}'", text_.substr(begin, end - begin)));
  }

  std::string_view text_;
  Dialect dialect_;
  const TSLanguage* grammar_;
  std::vector<Repair> repairs_;
  DialectParse result_;
  std::uint32_t accepted_ = 0;
  std::size_t reparsed_ = 0;
};

}  // namespace

DialectParse parse_dialect(std::string_view text, Dialect dialect, Repairs wanted) {
  return DialectParser(text, dialect).run(wanted);
}

std::vector<TSNode> children_of(TSNode syntax) {
  std::vector<TSNode> children;
  if (ts_node_is_null(syntax)) return children;
  walk(
      syntax,
      [&](TSNode node, TSNode parent) {
        if (!ts_node_is_null(parent) && !ts_node_is_extra(node)) children.push_back(node);
        return ts_node_is_null(parent);
      },
      [](TSNode /*node*/) {});
  return children;
}

TSNode child_of_type(TSNode syntax, std::string_view type) {
  const std::vector<TSNode> children = children_of(syntax);
  const auto found = std::ranges::find(children, type, type_of);
  return found == children.end() ? TSNode{} : *found;
}

}  // namespace importgate::javascript
