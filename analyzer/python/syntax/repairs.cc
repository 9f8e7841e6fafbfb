#include "analyzer/python/syntax/repairs.h"

#include <array>
#include <utility>

#include "analyzer/python/syntax/layout.h"

namespace importgate {
namespace {

constexpr std::uint32_t kNoToken = UINT32_MAX;

// Starts a line that is indented more than any block.
constexpr auto kBreakAndIndent = [] {
  std::array<char, kMaxBlockDepth + 2> text{};
  text.fill(' ');
  text.front() = '\n';
  return text;
}();

// Tokens [begin, end) at one level of nesting.
struct Span {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

enum class Context {
  statement,
  header,      // of a compound statement
  definition,  // the header of a def
  class_definition,
  type_alias,
  enclosed,  // a display, arguments, a lambda's parameters, or the parts of a string
  targets,
  subscript,
  parameters,
  type_parameters,
  field,
};

// Expressions with commas between them, and the separators on either side.
struct List {
  Context context = Context::statement;
  std::uint32_t before = kNoToken;
  std::uint32_t after = kNoToken;
};

// Lets `lambda ... :` and `for ... in` be stepped over like brackets.
void pair_keywords(LogicalLine& line) {
  std::vector<std::uint32_t> waiting;
  for (std::uint32_t index = 0; index < line.size(); ++index) {
    const TokenKind kind = line.tokens[index].kind;
    if (waiting.empty() && kind != TokenKind::keyword) continue;
    const std::uint32_t innermost = waiting.empty() ? kNoToken : waiting.back();
    if (line.is_keyword(index, "for lambda") ||
        (!waiting.empty() && (kind == TokenKind::open || kind == TokenKind::field_open))) {
      waiting.push_back(index);
    } else if (kind == TokenKind::close) {
      while (!waiting.empty() && waiting.back() >= line.tokens[index].partner) waiting.pop_back();
    } else if ((kind == TokenKind::colon && line.is_keyword(innermost, "lambda")) ||
               (line.is_keyword(index, "in") && line.is_keyword(innermost, "for"))) {
      line.tokens[innermost].partner = index;
      waiting.pop_back();
    }
  }
}

// A name that the grammar could take for a keyword gets another first letter.
void disguise_soft_keywords(LogicalLine& line) {
  if (!line.keywords.intersects("_ __future__ exec match print type")) return;
  for (std::uint32_t index = 0; index < line.size(); ++index) {
    const auto precedes = [&](std::string_view next) { return line.text(index + 1) == next; };
    if (line.is_keyword(index, "exec match print type") ||
        (line.is_keyword(index, "_") && (precedes("=") || precedes(".") || precedes("("))) ||
        (line.is_keyword(index, "__future__") && !precedes("import"))) {
      line.tokens[index].first_byte = 'z';
    }
  }
}

// Whether some token can make the grammar misread a value.
bool may_mislead(const LogicalLine& line) {
  return line.keywords.intersects("as for lambda") || line.has(TokenKind::star) ||
         line.has(TokenKind::double_star) || line.has(TokenKind::walrus) ||
         line.has(TokenKind::field_open);
}

class Repairer {
 public:
  explicit Repairer(LogicalLine& line) : line_(line), is_plain_(!may_mislead(line)) {}

  std::vector<Wrap> run(bool in_match) && {
    std::uint32_t begin = 0;
    if (in_match || is_match_header(line_) || starts_with_block_keyword(line_)) {
      const std::uint32_t colon = line_.find(TokenKind::colon, 0, line_.size());
      queue_header(colon, in_match);
      begin = colon + 1;
      // In `def f() -> a: b[0] = 1` the grammar would take `a: b[0]` for one type.
      if (line_.find(TokenKind::arrow, 0, colon) != colon) {
        wrap({begin, line_.size()}, {kBreakAndIndent.data(), kBreakAndIndent.size()}, "");
      }
    }
    while (begin < line_.size()) {
      const std::uint32_t end = line_.find(TokenKind::semicolon, begin, line_.size());
      queue_statement({begin, end});
      // After `a, b` the grammar would read on into the next line, for the rest of a target.
      if (end == line_.size() && line_.find(TokenKind::comma, begin, end) != end) {
        wrap({0, end}, "", ";");
      }
      begin = end + 1;
    }
    while (!queue_.empty()) {
      const auto [span, context] = queue_.back();
      queue_.pop_back();
      repair_span(span, context);
    }
    return std::move(wraps_);
  }

 private:
  void queue(Span span, Context context) {
    if (span.begin >= span.end || (is_plain_ && holds_only_values(span, context))) return;
    if (queue_.empty()) queue_.reserve(8);
    queue_.emplace_back(span, context);
  }

  // As opposed to annotations, and targets in brackets.
  bool holds_only_values(Span span, Context context) const {
    if (context != Context::statement) {
      return context == Context::enclosed || context == Context::subscript ||
             context == Context::header;
    }
    bool has_brackets = false;
    for (std::uint32_t index = span.begin; index < span.end; index = line_.after(index)) {
      const TokenKind kind = line_.tokens[index].kind;
      const bool assigns = kind == TokenKind::assign || kind == TokenKind::augmented_assign;
      if (kind == TokenKind::colon || (assigns && has_brackets)) return false;
      has_brackets = has_brackets || kind == TokenKind::open;
    }
    return true;
  }

  void wrap(Span span, std::string_view before = "(", std::string_view after = ")") {
    if (span.begin < span.end) wraps_.push_back({span.begin, span.end, before, after});
  }

  std::uint32_t find_keyword(KeywordSet any_of, Span span) const {
    if (!line_.keywords.intersects(any_of)) return span.end;
    while (span.begin < span.end && !line_.is_keyword(span.begin, any_of)) {
      span.begin = line_.after(span.begin);
    }
    return span.begin < span.end ? span.begin : span.end;
  }

  bool has_keyword(KeywordSet any_of, Span span) const {
    return find_keyword(any_of, span) != span.end;
  }

  bool is_one_item(Span span) const { return line_.after(span.begin) == span.end; }

  bool is_starred(Span element) const {
    return element.end - element.begin > 1 && line_.is(element.begin, TokenKind::star);
  }

  void queue_header(std::uint32_t colon, bool in_match) {
    const std::uint32_t first = line_.is_keyword(0, "async") ? 1 : 0;
    const std::string_view keyword = line_.text(first);
    if (in_match) {
      queue({find_keyword("if", {0, colon}) + 1, colon}, Context::header);  // the guard
    } else if (keyword == "def" || keyword == "class") {
      queue({first + 1, colon}, keyword == "def" ? Context::definition : Context::class_definition);
    } else if (keyword == "for") {
      queue({first, colon}, Context::header);
    } else if (keyword == "except") {
      const bool trailing_comma = line_.is(colon - 1, TokenKind::comma);
      if (trailing_comma) line_.tokens[colon - 1].dropped = true;
      queue({line_.is(1, TokenKind::star) ? 2U : 1U, trailing_comma ? colon - 1 : colon},
            Context::header);
    } else if (keyword == "match") {
      line_.tokens[0].first_byte = 0;
      wrap({1, colon});  // or `match [a]:` could start an annotation of a subscript
      queue({1, colon}, Context::enclosed);
    } else {
      queue({first + 1, colon}, Context::header);
    }
  }

  void queue_statement(Span span) {
    const std::uint32_t second = span.begin + 1;
    if (line_.is_keyword(span.begin, "lazy") && line_.is_keyword(second, "from import")) {
      line_.tokens[span.begin].dropped = true;
    } else if (line_.is_keyword(span.begin, "type") && line_.is(second, TokenKind::name)) {
      line_.tokens[span.begin].first_byte = 0;
      queue({second, span.end}, Context::type_alias);
    } else {
      queue(span, Context::statement);
    }
  }

  // Whether a token ends a list of expressions.
  bool is_separator(std::uint32_t index) const {
    switch (line_.tokens[index].kind) {
      case TokenKind::colon:
      case TokenKind::assign:
      case TokenKind::augmented_assign:
      case TokenKind::arrow:
      case TokenKind::conversion:
        return true;
      default:
        return line_.is_keyword(index, "as async for return yield");
    }
  }

  void repair_span(Span span, Context context) {
    if (context == Context::field && has_keyword("for", span)) wrap_bare_generator(span);
    List list{context};
    std::uint32_t begin = span.begin;
    for (std::uint32_t index = begin; index < span.end; index = line_.after(index)) {
      if (!is_separator(index)) continue;
      list.after = index;
      repair_list({begin, index}, list);
      if (line_.is_keyword(index, "for")) {
        queue({index + 1, line_.tokens[index].partner}, Context::targets);
      } else if (context == Context::type_parameters && line_.is(index, TokenKind::assign)) {
        line_.tokens[index].first_byte = ':';  // a default passes as one more bound
      }
      list.before = index;
      begin = line_.after(index);
    }
    list.after = kNoToken;
    repair_list({begin, span.end}, list);
  }

  // Until 3.12, f"{x for x in y}" needed no parentheses.
  void wrap_bare_generator(Span span) {
    for (const TokenKind kind : {TokenKind::assign, TokenKind::conversion, TokenKind::colon}) {
      span.end = line_.find(kind, span.begin, span.end);
    }
    wrap(span);
  }

  bool holds_targets(const List& list) const {
    if (list.context == Context::targets) return true;
    // Not what is annotated: `(a): int`, unlike `a: int`, makes no local name.
    return list.context == Context::statement && !line_.is(list.before, TokenKind::colon) &&
           (line_.is(list.after, TokenKind::assign) ||
            line_.is(list.after, TokenKind::augmented_assign));
  }

  void repair_list(Span span, const List& list) {
    const bool targets = holds_targets(list);
    bool has_star = false;
    for (std::uint32_t begin = span.begin; begin < span.end;) {
      const Span element{begin, line_.find(TokenKind::comma, begin, span.end)};
      begin = element.end + 1;
      if (element.begin == element.end) continue;
      has_star = has_star || is_starred(element);
      if (targets) {
        repair_target(element);
      } else {
        repair_value(element, {list.context, element.begin == span.begin ? list.before : kNoToken,
                               element.end == span.end ? list.after : kNoToken});
      }
    }
    // The grammar unpacks an arbitrary expression only between brackets.
    const bool bare = list.context == Context::statement || list.context == Context::header ||
                      list.context == Context::field || line_.is_keyword(list.before, "yield");
    if (has_star && bare && !targets) wrap(span);
  }

  bool is_annotation(const List& place) const {
    const bool after_colon = line_.is(place.before, TokenKind::colon);
    switch (place.context) {
      case Context::statement:
      case Context::parameters:
        return after_colon;
      case Context::definition:
      case Context::type_alias:
      case Context::type_parameters:
        return place.before != kNoToken;
      default:
        return false;
    }
  }

  void repair_value(Span element, const List& place) {
    const bool annotation = is_annotation(place);
    const bool is_comprehension_body = line_.is_keyword(place.after, "async for");
    if (is_comprehension_body && line_.is(element.begin, TokenKind::double_star)) {
      line_.tokens[element.begin].kind = TokenKind::star;
      line_.tokens[element.begin].first_byte = ' ';
    }

    if (is_starred(element)) {
      if (annotation || is_comprehension_body || place.context == Context::subscript) {
        wrap(element, "(", ",)");
      }
      // Or `*f(x)` would be a call of `*f`.
      const Span operand{element.begin + 1, element.end};
      if (!is_one_item(operand)) wrap(operand);
    } else if (annotation) {
      // The grammar has rules of its own for types, which cover few expressions with brackets.
      if (line_.find(TokenKind::open, element.begin, element.end) != element.end) wrap(element);
    } else {
      repair_precedence(element, place);
    }
    queue_nested(element, place);
  }

  // In the grammar, `as` and `:=` bind more tightly than `if` and `lambda`.
  void repair_precedence(Span element, const List& place) {
    if (line_.is_keyword(place.after, "as") && has_keyword("if lambda", element)) {
      wrap(element);
    }
    const Span value{line_.find(TokenKind::walrus, element.begin, element.end) + 1, element.end};
    if (has_keyword("if", value)) wrap(value);
  }

  bool is_parenthesized(Span span) const {
    const Span inside{span.begin + 1, span.end - 1};
    return line_.text(span.begin) == "(" && is_one_item(span) && inside.begin < inside.end &&
           line_.find(TokenKind::comma, inside.begin, inside.end) == inside.end;
  }

  void repair_target(Span element) {
    const bool starred = is_starred(element);
    Span target{starred ? element.begin + 1 : element.begin, element.end};
    // Or `(a) = b` would unpack b.
    for (; is_parenthesized(target); target = {target.begin + 1, target.end - 1}) {
      line_.tokens[target.begin].dropped = true;
      line_.tokens[target.end - 1].dropped = true;
    }
    if (is_one_item(target) && line_.is(target.begin, TokenKind::open)) {
      // The grammar has no `*(a, b)`. Between two stars, a and b are bound to no known position.
      if (starred) wrap(target, "_,", ",*_ ");
      queue({target.begin + 1, target.end - 1}, Context::targets);
      return;
    }
    if (starred && !is_one_item(target)) {
      // Or `*a.b` would be an attribute of `*a`.
      const std::uint32_t last = target.end - 1;
      wrap(
          {target.begin, line_.is(last, TokenKind::close) ? line_.tokens[last].partner : last - 1});
    }
    queue_nested(target, {});
  }

  Context context_inside(std::uint32_t opener, Span element, const List& place) const {
    if (line_.is(opener, TokenKind::field_open)) return Context::field;
    const bool square = line_.text(opener) == "[";
    const bool defines = place.context == Context::definition ||
                         place.context == Context::class_definition ||
                         place.context == Context::type_alias;
    if (defines && place.before == kNoToken) {
      if (square) return Context::type_parameters;
      return place.context == Context::definition ? Context::parameters : Context::enclosed;
    }
    const std::uint32_t previous = opener > element.begin ? opener - 1 : kNoToken;
    const bool follows_operand =
        line_.is(previous, TokenKind::name) || line_.is(previous, TokenKind::constant) ||
        line_.is(previous, TokenKind::close) || line_.is(previous, TokenKind::string_end);
    return square && follows_operand ? Context::subscript : Context::enclosed;
  }

  void queue_nested(Span element, const List& place) {
    for (std::uint32_t index = element.begin; index < element.end; index = line_.after(index)) {
      const std::uint32_t partner = line_.tokens[index].partner;
      if (partner > index) queue({index + 1, partner}, context_inside(index, element, place));
    }
  }

  LogicalLine& line_;
  bool is_plain_;
  std::vector<std::pair<Span, Context>> queue_;
  std::vector<Wrap> wraps_;
};

}  // namespace

std::vector<Wrap> repair_line(LogicalLine& line, bool in_match) {
  disguise_soft_keywords(line);
  if (line.keywords.intersects("for lambda")) pair_keywords(line);
  return Repairer(line).run(in_match);
}

}  // namespace importgate
