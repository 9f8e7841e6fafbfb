#include "analyzer/python/notebook/marimo.h"

#include <re2/re2.h>

#include <algorithm>

#include "analyzer/python/front_end.h"

namespace importgate::notebook {
namespace {

void overwrite(std::string& script, Span span, std::string_view start) {
  std::replace_if(
      script.begin() + span.begin, script.begin() + span.end,
      [](char byte) { return byte != '\n'; }, ' ');
  script.replace(span.begin, start.size(), start);
}

}  // namespace

std::optional<std::string> marimo_cells_as_script(std::string_view text) {
  if (text.find("App(") == std::string_view::npos) return std::nullopt;
  static const RE2 kApp(R"((?m)^app *= *(?:marimo|mo)\.App\()");
  static const RE2 kDecorator(R"(@app\.cell(?:\([^()]*\))?)");
  // Its parameters are the variables that it reads, and it returns those that it defines.
  static const RE2 kHeader(R"((?s)(?:async )?def \w+\(.*:)");
  static const RE2 kReturn(R"(return(?:[ (][\w\s,()]*)?)");
  if (text.find("marimo") == std::string_view::npos ||
      !RE2::PartialMatch({text.data(), text.size()}, kApp)) {
    return std::nullopt;
  }
  const std::vector<Span> statements = python::find_layout(text).statements;
  const auto matches = [&](std::size_t index, const RE2& pattern) {
    const Span span = statements[index];
    return RE2::FullMatch({text.data() + span.begin, span.end - span.begin}, pattern);
  };
  const auto is_top_level = [&](std::size_t index) {
    return index == statements.size() || text.substr(0, statements[index].begin).ends_with('\n');
  };
  std::string script(text);
  for (std::size_t i = 0; i + 2 < statements.size(); ++i) {
    if (!is_top_level(i) || !matches(i, kDecorator) || !matches(i + 1, kHeader)) continue;
    overwrite(script, statements[i], "");
    overwrite(script, statements[i + 1], "if 1:");
    for (++i; !is_top_level(i + 1);) ++i;
    if (matches(i, kReturn)) overwrite(script, statements[i], "pass");
  }
  return script;
}

}  // namespace importgate::notebook
