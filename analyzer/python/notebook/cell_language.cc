#include "analyzer/python/notebook/cell_language.h"

#include <algorithm>

#include "analyzer/policy/spelling.h"
#include "analyzer/python/syntax/parser.h"
#include "analyzer/words.h"

namespace importgate::notebook {
namespace {

constexpr std::size_t kMaxLanguageBytes = 32;

Action action_for(std::string_view written) {
  const std::string language = folded(written);
  if (is_one_of(language, "bash bat powershell pwsh sh shell shellscript")) return Action::shell;
  const bool is_data =
      language.find("sql") != std::string::npos ||
      is_one_of(language,
                "fs html json kql markdown md md-sandbox mermaid plaintext raw skip yaml");
  return is_data ? Action::nothing : Action::unscanned;
}

bool is_python(const Translation& translation) {
  return std::holds_alternative<ParseTree>(
      parse_python(SourceText(std::string(translation.python.all().text))));
}

}  // namespace

bool names_python(std::string word) {
  for (char& letter : word) letter |= 0x20;
  return word.find("python") != std::string::npos || word.starts_with("pyspark");
}

Translation translate_marked(Translator& translator, std::string_view cell,
                             std::string_view language) {
  const std::size_t start = std::min(cell.find_first_not_of(" \t\n"), cell.size());
  const std::size_t line_end = std::min(cell.find('\n', start), cell.size());
  const std::string_view line = cell.substr(start, line_end - start);
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  // With arguments, `%sql` is the line magic of an IPython extension, if Python follows it.
  const bool has_mark = is_one_of(word, "%fs %md %md-sandbox %py %python %r %scala %sh %skip") ||
                        (folded(word) == "%sql" &&
                         (line.find_first_not_of(" \t", word.size()) == std::string_view::npos ||
                          !is_python(Translator().translate(cell))));
  std::string code(cell);
  if (has_mark) {
    language = word == "%py" ? "python" : word.substr(1);
    // The line stays as a comment, so that the rest keeps its place.
    code[start] = '#';
  }
  if (has_mark && language == "python" && word.size() < line.size()) {
    code.replace(start, word.size(), word.size(), ' ');
    code.replace(start, 2, "0;");
  }
  Translation translation = translator.translate(code);
  if (language.empty() || names_python(std::string(language))) return translation;

  const bool is_code = is_python(translation);
  if (is_code && !has_mark) return translation;
  const Span first_line{static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(line_end)};
  if (!is_code) translation = {.layout = {.statements = {first_line}}};
  translation.commands.push_back(
      {first_line, std::string(has_mark ? word : language.substr(0, kMaxLanguageBytes)),
       action_for(language)});
  return translation;
}

}  // namespace importgate::notebook
