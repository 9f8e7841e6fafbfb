#include "analyzer/javascript/grammar_repairs.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "analyzer/words.h"

namespace importgate::javascript {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSpace = " \t\n";
// How far a repair looks back.
constexpr std::size_t kMaxReach = 16 << 10;

// The stand-in for a pattern's group is `start`, and then `fill`.
struct Pattern {
  RE2 expression;
  std::string_view start;
  char fill;
  bool hides_types = false;
};

const auto& patterns() {
  const auto bytes = RE2::Latin1;
  static const std::string kImportCall = R"((import\s*\(\s*(?:"[^"'`\s()]*"|'[^"'`\s()]*')\s*)"
                                         R"((?:,\s*\{[^(){}]*\{[^(){}]*\}[\s,]*\}\s*)?\)))";
  static const Pattern kPatterns[] = {
      // The grammar takes `import("m")` in only a few types. It takes a name in all.
      {{R"(\btypeof\s+)" + kImportCall, bytes}, "", '_'},
      {{R"(\b)" + kImportCall + R"(\s*\.\s*(?:[^tcf\s]|t[^h]|c[^a]|f[^i]))", bytes}, "", '_'},
      {{R"((?m)(?:[<,]|\*/|^)\s*(in\s+out|in|out)\s+[\w$]+\s*(?:[,>=]|extends\b))", bytes},
       "",
       ' '},
      {{R"(\bkeyof\s+(readonly)\s)", bytes}, "", ' '},
      {{R"(\bexport\s+(type)\s*\*)", bytes}, "", ' '},
      {{R"(\b(export)\s+import\s+[\w$]+\s*=\s*require\b)", bytes}, "", ' '},
      {{R"(\bimport\s+(defer)\s*\*)", bytes}, "", ' '},
      {{R"(\bexport\s*(?:type\s*)?(?:\*(?:\s*as\s+[\w$]+)?|\{[^{}]*\})\s*from\s*)"
        R"(["'][^"'\n]*["'][ \t]*((?:with|assert)\s*\{[^{}]*\}))",
        bytes},
       "",
       ' '},
      {{R"((?m)^\s+(global)\s*\{)", bytes}, "", ' '},
      {{R"(\b(export default (?:async )?function)\s*[(<])", bytes}, "function ", '_'},
      // Names that the grammar's lexer takes for keywords.
      {{R"(\b(abstract|accessor|in|in[\d_][\w$]*|instanceof|using)\??\s*:)", bytes}, "", '_'},
      {{R"((?m)^\s*(in[\d_][\w$]*))", bytes}, "", '_'},
      {{R"(\b(using)\s*[.,;=)\]}])", bytes}, "", '_'},
      {{R"(\b((?:await\s+)?using)[ \t]+[\w$]+\s*(?::|of\b))", bytes}, "const", ' '},
      // Modifiers in an order that the grammar lacks.
      {{R"(\b(accessor)[ \t]+[\w$#\[])", bytes}, "", ' '},
      {{R"(\babstract\s+(override)\s)", bytes}, "", ' ', true},
  };
  return kPatterns;
}

bool is_name_byte(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_' || byte == '$';
}

// The text up to the last token before `offset`, as far as comments can be told from their end.
std::string_view code_before(std::string_view text, std::size_t offset) {
  const std::size_t start = offset - std::min(offset, kMaxReach);
  for (std::string_view code = text.substr(start, offset - start);;) {
    code = code.substr(0, code.find_last_not_of(kSpace) + 1);
    const std::size_t line = code.rfind('\n') + 1;
    std::size_t comment = code.ends_with("*/") ? code.rfind("/*") : code.find("//", line);
    if (comment != kNowhere && comment > 0 && code[comment - 1] == ':') comment = kNowhere;
    if (comment == kNowhere) return code;
    code = code.substr(0, comment);
  }
}

std::string_view last_word(std::string_view code) {
  std::size_t start = code.size();
  while (start > 0 && is_name_byte(code[start - 1])) --start;
  return code.substr(start);
}

// Type arguments cannot start a line, so `<T>(a: T): T` there is the next member of a type.
void end_members_before_signatures(std::string_view text, std::vector<Repair>& repairs) {
  for (std::size_t at = text.find('<'); at != kNowhere; at = text.find('<', at + 1)) {
    const bool opens_parameters =
        at + 1 < text.size() && (is_name_byte(text[at + 1]) || text[at + 1] == '\n');
    const std::size_t before = at == 0 ? kNowhere : text.find_last_not_of(" \t", at - 1);
    if (!opens_parameters || before == kNowhere || text[before] != '\n' || before + 1 == at) {
      continue;
    }
    const std::string_view code = code_before(text, at);
    if (code.empty() || code.ends_with("=>")) continue;
    const bool ends_type =
        is_name_byte(code.back())
            ? !is_one_of(last_word(code), "async default else extends function new return yield")
            : std::string_view(">)]}\"'").find(code.back()) != kNowhere;
    if (ends_type) repairs.push_back({at - 1, ";"});
  }
}

// As in sql<Row>`...`, which the grammar rejects or takes for two comparisons.
void hide_type_arguments_of_tags(std::string_view text, std::vector<Repair>& repairs) {
  for (std::size_t last = text.find(">`"); last != kNowhere; last = text.find(">`", last + 1)) {
    std::size_t depth = 0;
    for (std::size_t at = last; at > 0 && text[at] != '`' && last - at < kMaxReach; --at) {
      if (text[at] == '>' && text[at - 1] != '=') ++depth;
      if (text[at] != '<' || --depth > 0) continue;
      const std::string_view arguments = text.substr(at, last + 1 - at);
      // It may be the end of a template instead, whose substitutions are code.
      const bool may_hide_code =
          arguments.find("${") != kNowhere || arguments.find("import(") != kNowhere;
      if ((is_name_byte(text[at - 1]) || text[at - 1] == ')') && !may_hide_code) {
        repairs.push_back({at, std::string(arguments.size(), ' '), true});
      }
      break;
    }
  }
}

// In JSX the grammar wants an entity after `&`. Outside it, `|` fits wherever `&` does.
void replace_lone_ampersands(std::string_view text, std::vector<Repair>& repairs) {
  for (std::size_t at = text.find('&'); at != kNowhere; at = text.find('&', at + 1)) {
    if (text.substr(at).starts_with("&&")) {
      ++at;
    } else {
      repairs.push_back({at, "|"});
    }
  }
}

}  // namespace

bool may_be_misread(std::string_view text) {
  static const RE2 kImportInTypeArguments(R"([\w$]<[^;()]*\bimport\s*\()", RE2::Latin1);
  return text.find("import(") != kNowhere &&
         RE2::PartialMatch({text.data(), text.size()}, kImportInTypeArguments);
}

std::vector<Repair> find_repairs(std::string_view text, Dialect dialect) {
  std::vector<Repair> repairs;
  const re2::StringPiece all(text.data(), text.size());
  for (const Pattern& pattern : patterns()) {
    std::array<re2::StringPiece, 2> match;
    for (std::size_t at = 0;
         pattern.expression.Match(all, at, all.size(), RE2::UNANCHORED, match.data(), 2);) {
      Repair repair{static_cast<std::size_t>(match[1].data() - all.data()),
                    std::string(pattern.start), pattern.hides_types};
      repair.stand_in.resize(match[1].size(), pattern.fill);
      at = repair.end();
      repairs.push_back(std::move(repair));
    }
  }
  if (dialect != Dialect::jsx) {
    end_members_before_signatures(text, repairs);
    hide_type_arguments_of_tags(text, repairs);
  }
  if (dialect != Dialect::typescript) replace_lone_ampersands(text, repairs);
  std::ranges::sort(repairs, {}, &Repair::begin);
  return repairs;
}

std::vector<Repair> repairs_at(std::string_view text, std::size_t offset) {
  constexpr std::string_view kContextualKeywords =
      "abstract accessor any as asserts async boolean declare get global infer is keyof module "
      "namespace never number object of override readonly satisfies set static string symbol type "
      "undefined unique unknown using";
  std::vector<Repair> repairs;
  const std::size_t next = std::min(text.find_first_not_of(kSpace, offset), text.size());
  if (text.substr(next).starts_with('&')) repairs.push_back({next, "|"});
  // The grammar knows no escapes in a template literal type.
  if (text.substr(next).starts_with('\\') && next + 1 < text.size() && text[next + 1] > ' ') {
    repairs.push_back({next, "__"});
  }
  std::size_t next_end = next;
  while (next_end < text.size() && is_name_byte(text[next_end])) ++next_end;
  std::string_view before = text.substr(0, offset);
  if (before.ends_with(')')) before.remove_suffix(1);
  for (const std::string_view word : {last_word(before), text.substr(next, next_end - next)}) {
    if (!is_one_of(word, kContextualKeywords)) continue;
    repairs.push_back(
        {static_cast<std::size_t>(word.data() - text.data()), std::string(word.size(), '_')});
  }
  // The language puts a semicolon before a token that starts a line and does not fit.
  if (text.substr(offset, next - offset).find('\n') != kNowhere) repairs.push_back({next - 1, ";"});
  return repairs;
}

}  // namespace importgate::javascript
