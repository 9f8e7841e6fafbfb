// Text to tree: what parses, into which nodes, and how the rest is refused.
#include "analyzer/python/syntax/parser.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "analyzer/python/syntax/lexer.h"

namespace importgate {
namespace {

using Cause = SourceError::Cause;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The text of each node of a type, outermost first.
std::vector<std::string> nodes(const std::string& code, std::string_view type) {
  const auto parsed = parse_python(SourceText(code));
  if (const auto* error = std::get_if<SourceError>(&parsed)) return {"error: " + error->message};
  std::vector<std::string> found;
  ParseCursor cursor(std::get<ParseTree>(parsed));
  for (bool more = true; more;) {
    const ParseNode& node = cursor.node();
    if (ts_language_symbol_type(python_language(), node.symbol) == TSSymbolTypeRegular &&
        ts_language_symbol_name(python_language(), node.symbol) == type) {
      found.push_back(code.substr(node.begin, node.end - node.begin));
    }
    if (cursor.down()) continue;
    while (more && !cursor.next()) more = cursor.up();
  }
  return found;
}

SourceError error_of(const std::string& code) {
  const auto parsed = parse_python(SourceText(code));
  const auto* error = std::get_if<SourceError>(&parsed);
  return error != nullptr ? *error : SourceError{.message = "it parsed"};
}

std::string repeat(std::string_view text, std::size_t count) {
  std::string result;
  for (std::size_t i = 0; i < count; ++i) result += text;
  return result;
}

std::string nested_blocks(std::size_t depth) {
  std::string code;
  for (std::size_t i = 0; i < depth; ++i) code += std::string(i, ' ') + "if a:\n";
  return code + std::string(depth, ' ') + "pass\n";
}

// The import after each snippet shows that the offsets are still right, and that no string or
// comment has run on.
void expect_valid(const std::vector<std::string>& snippets) {
  for (const std::string& snippet : snippets) {
    EXPECT_THAT(nodes(snippet + "\nimport last", "import_statement"), ElementsAre("import last"))
        << snippet.substr(0, 200);
  }
}

TEST(Parser, AcceptsEveryLayout) {
  expect_valid({"", "# é", "def f():\n    return (2 *\n3)", "if a:\n\tb\n\tif c:\n\t\td",
                "if a:\n  b\n\f  c\n# d\n  e", "a = 1 + \\\n2", "if a:\n  \\\n b\n  c", "a \\\n\n",
                "if a:\n" + std::string(70000, ' ') + "b", "a = [ # b\n  # c\n]", "a; b;",
                "a = 1if b else 0x_fin c or 1.e1j", "é·ǅ = 1", nested_blocks(99)});
  EXPECT_THAT(nodes("", "identifier"), IsEmpty());
}

TEST(Parser, AcceptsEveryString) {
  expect_valid({R"(b'\N'; b'\u'; b'\u\'#')", R"(r'\\'; r'\''; rb'\\\'')", "'a\\\n#'",
                R"('''a''b'\''''; '')", R"(f'{'a' + f'{"#"}'}')", "f'{a # }'\n}'", "f'{a:#x}'",
                R"(f'{a!r:"^{b}.{c}}')", "f'{a = }{{}}{b:=5}'", R"(f'\N{DEGREE SIGN}')",
                "f'''\n{1 if k else\n 2}'''", "t'{a}' Rt'{b}'", "f'{*a, 2}'", "f'{a for a in b}'",
                "f'{a:b\n}'"});
}

TEST(Parser, AcceptsNewerSyntax) {
  expect_valid({"def f[T = int, U: (a, b) = a, *V = *tuple[int], **P = [int]](): pass",
                "class C[T = int](B): pass", "type A[T = int] = list[T]", "def f(*a: *b[c]): pass",
                "try: a\nexcept A, B: b\nexcept C,: c", "try: a\nexcept* A as e: b",
                "with (a as b, c as d,): pass", "[*a for a in b]; {**a for a in b}",
                "f(*a async for a in b)", "match *a, b:\n case {_.a: C(_=1)} if c: pass",
                "from __future__.a import b"});
}

TEST(Parser, AcceptsAnyExpressionAsAnAnnotation) {
  expect_valid({"a: b[c](d)", "a: b[::2][c] + 1 = 2", "def f(a: b[c].d[e]) -> g[h]: i[0] = 1",
                "class C:\n def f() -> a: b[0]: c\n d"});
}

TEST(Parser, ALazyImportIsAnImport) {
  EXPECT_THAT(
      nodes("lazy import a\nif b:\n lazy import c; lazy import d\n lazy = 1", "import_statement"),
      ElementsAre("import a", "import c", "import d"));
  EXPECT_THAT(nodes("lazy from a import b", "import_from_statement"),
              ElementsAre("from a import b"));
}

TEST(Parser, AStarUnpacksItsWholeOperand) {
  for (const char* code : {"[*f(x).y]", "g(*f(x).y)", "return *f(x).y, 2", "for a in *f(x).y, b: c",
                           "a[*f(x).y, 1:2]", "a = *f(x).y,", "(yield *f(x).y, 1)", "*f(x).y,",
                           "f'{*f(x).y,}'", "[*f(x).y for x in a]"}) {
    EXPECT_THAT(nodes(code, "list_splat"), ElementsAre("*f(x).y")) << code;
    EXPECT_THAT(nodes(code, "attribute"), ElementsAre("f(x).y")) << code;
  }
  EXPECT_THAT(nodes("return *'ab', *[1]", "list_splat"), ElementsAre("*'ab'", "*[1]"));
}

TEST(Parser, TargetsKeepTheirMeaning) {
  EXPECT_THAT(nodes("*a.b, c = d", "list_splat_pattern"), ElementsAre("*a.b"));
  EXPECT_THAT(nodes("a, *(b, c) = d", "identifier"), ElementsAre("a", "", "b", "c", "", "d"));
  EXPECT_THAT(nodes("if x:\n ((a)) = (b,) = c", "tuple_pattern"), ElementsAre("(b,)"));
  EXPECT_THAT(nodes("(a): int", "tuple_pattern"), ElementsAre("(a)"));
}

TEST(Parser, SoftKeywordsAreOtherwiseNames) {
  EXPECT_THAT(nodes("type(x).y = 1\ntype[x] = 2\nmatch[x]: a = 3", "assignment"),
              ElementsAre("type(x).y = 1", "type[x] = 2", "match[x]: a = 3"));
  EXPECT_THAT(nodes("print >> x, y\nprint -1", "binary_operator"),
              ElementsAre("print >> x", "print -1"));
  EXPECT_THAT(nodes("print (a) if b else exec (c)", "call"), ElementsAre("print (a)", "exec (c)"));
}

// Each has a keyword's first letter, last letter and length, which are all that its hash reads.
TEST(Parser, WordsThatResembleKeywordsAreNames) {
  EXPECT_THAT(nodes("fur = lombda.Nine(impart, __fixure__)", "identifier"),
              ElementsAre("fur", "lombda", "Nine", "impart", "__fixure__"));
}

TEST(Parser, AConditionalBindsMoreTightlyThanWalrusAndAs) {
  EXPECT_THAT(nodes("(x := a if b else c)", "named_expression"), ElementsAre("x := a if b else c"));
  EXPECT_THAT(nodes("with a if b else c as d: e", "as_pattern"), ElementsAre("a if b else c as d"));
}

TEST(Parser, AStatementEndsWithItsLine) {
  EXPECT_THAT(nodes("a,\nb = 1\nc, d\n[e] = 2", "assignment"), ElementsAre("b = 1", "[e] = 2"));
  EXPECT_THAT(nodes("match [a]:\n case [b]: c", "case_clause"), ElementsAre("case [b]: c"));
}

TEST(Parser, SeesCodeInStringsExactlyWhereCPythonDoes) {
  EXPECT_THAT(
      nodes(R"py(f'\{a()}\\N{b()}{{no()}}{x:{c()}{{d()}}}' rf'\N{e()}' '{no()}')py", "call"),
      ElementsAre("a()", "b()", "c()", "d()", "e()"));
  EXPECT_THAT(nodes("f'{x:=no()}' # no()", "call"), IsEmpty());
  EXPECT_THAT(nodes(R"(b'\N'; a(); b'\'; no() #')", "call"), ElementsAre("a()"));
}

struct Refusal {
  std::string code;
  Position start;
  std::string words;
};

TEST(Parser, SaysWhereAndWhyItRefuses) {
  const std::vector<Refusal> refusals = {
      {"a = 'b\nc'", {1, 5}, "unterminated string"},
      {"a = '''b", {1, 5}, "unterminated triple-quoted"},
      {"f'{a'", {1, 3}, "never closed"},
      {"f'a}'", {1, 4}, "single '}'"},
      {"f'\\N{a'", {1, 3}, "needs a character's name"},
      {"a\nf(1,\nb", {2, 2}, "'(' was never closed"},
      {"[a)", {1, 3}, "does not match"},
      {"a)", {1, 2}, "unmatched"},
      {"for a in b:\nc", {2, 1}, "expected an indented block"},
      {"if a:\n# b\n", {1, 5}, "expected an indented block"},
      {"a\n b", {2, 2}, "unexpected indent"},
      {"if a:\n  b\n c", {3, 2}, "no outer block"},
      {"if a:\n\tb\n        c", {3, 9}, "tabs and spaces"},
      {"if a\n  b", {1, 4}, "expected ':'"},
      {"elseif a:\n  b", {1, 9}, "no keyword that opens a block"},
      {"a\nelse: b", {2, 1}, "'else'"},
      {"```python\na\n```", {1, 1}, "Markdown fence"},
      {">>> a", {1, 1}, "prompt"},
      {"!pip install a", {1, 1}, "notebook"},
      {"%time a", {1, 1}, "notebook"},
      {"print 'a'", {1, 1}, "write print(...)"},
      {"if a: exec b", {1, 7}, "write exec(...)"},
      {"é = “a”", {1, 5}, "plain quotes"},
      {"a\u00A0= 1", {1, 2}, "U+00A0"},
      {"a\u200B = 1", {1, 2}, "invisible"},
      {"a\U000E0080 = 1", {1, 2}, "Unicode version"},
      {"a = $b", {1, 5}, "'$'"},
      {"a = 10L", {1, 5}, "invalid number"},
      {"a = 017", {1, 5}, "0o"},
      {"a \\ b", {1, 3}, "backslash"},
      {"a \\\n", {1, 3}, "the text ends"},
      {"a\\nb", {1, 2}, "real line break"},
      {"import\nmath", {1, 1}, "incomplete"},
      {"from a\nimport b", {2, 1}, "incomplete"},
      {"a if b", {1, 7}, "incomplete"},
      {"a\n  .b()", {2, 3}, "parentheses"},
      {"[*a.b]\nf(a b)", {2, 5}, "unexpected 'b'"},
      {"def f(:): pass", {1, 7}, "unexpected ':'"},
      {"bf'{a}'", {1, 3}, "prefix"},
      {"# a\rimport b", {1, 4}, "carriage return"},
  };
  for (const Refusal& refusal : refusals) {
    const SourceError error = error_of(refusal.code);
    EXPECT_THAT(error.message, HasSubstr(refusal.words)) << refusal.code;
    EXPECT_EQ(error.cause, Cause::syntax) << refusal.code;
    EXPECT_EQ(error.start.line, refusal.start.line) << refusal.code;
    EXPECT_EQ(error.start.column, refusal.start.column) << refusal.code;
  }
}

TEST(Parser, NestsAsDeeplyAsCPython) {
  const auto brackets = [](std::size_t depth) { return repeat("[", depth) + repeat("]", depth); };
  const auto strings = [](std::size_t depth) {
    return repeat("f'{", depth) + "1" + repeat("}'", depth);
  };
  expect_valid({brackets(200), strings(149), nested_blocks(98) + repeat(" ", 98) + strings(149)});
  EXPECT_EQ(error_of(brackets(201)).cause, Cause::too_deep);
  EXPECT_EQ(error_of(strings(150)).cause, Cause::too_deep);
  EXPECT_EQ(error_of(nested_blocks(100)).cause, Cause::too_deep);
}

// Recursion would overflow the stack on these, and quadratic work would not end.
TEST(Parser, CopesWithLongAndDeepInput) {
  expect_valid({repeat("-", 100000) + "a", repeat("lambda a=", 30000) + "1" + repeat(":1", 30000),
                nested_blocks(99) + repeat("#\n", 3000000), repeat("[*a.b]+", 20000) + "a"});
  EXPECT_EQ(error_of(repeat("a b\n", 200000)).start, (Position{1, 3}));
  EXPECT_EQ(error_of(std::string(kMaxSourceBytes + 1, '#')).cause, Cause::too_large);
}

TEST(Parser, StopsAtTheFirstTokenTooMany) {
  const SourceError error = error_of(repeat("a,a,\n", kMaxPythonTokens / 4) + "b,c");
  EXPECT_EQ(error.cause, Cause::too_deep);
  EXPECT_EQ(error.start, (Position{kMaxPythonTokens / 4 + 1, 1}));
}

}  // namespace
}  // namespace importgate
