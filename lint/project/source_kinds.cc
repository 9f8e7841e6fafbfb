#include "lint/project/source_kinds.h"

#include <re2/re2.h>

#include <array>

#include "analyzer/byte_order_mark.h"
#include "analyzer/check.h"
#include "analyzer/languages/front_ends.h"
#include "analyzer/notebook.h"
#include "analyzer/words.h"
#include "lint/platform.h"
#include "lint/read_file.h"

namespace importgate::lint {
namespace {

constexpr std::size_t kMaxShebangBytes = 256;
constexpr std::size_t kMaxFrontMatterBytes = 4096;
constexpr std::size_t kMaxPageBytes = std::size_t{256} << 10;

std::string_view name_in(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

// Empty unless it is a regular file that can be read.
std::string start_of(const std::string& path, std::size_t bytes) try {
  std::error_code ignored;
  const auto status = platform::status_of(path, ignored);
  if (!status || status->kind != platform::FileKind::regular) return {};
  return read_file_start(path, bytes);
} catch (const ReadError&) {
  return {};
}

}  // namespace

bool may_be_script(std::string_view name) {
  const std::string extension = extension_of(name_in(name));
  return extension.empty() || extension.find_first_not_of(".0123456789") == std::string::npos ||
         is_one_of(extension, ".cgi .command .es6 .fcgi .pyt .r .scala .sh .sql .tac .wsgi");
}

std::optional<NamedLanguage> language_of_script(const std::string& path) {
  if (is_one_of(name_in(path), "SConscript SConstruct wscript") ||
      is_one_of(extension_of(name_in(path)), ".pyt .tac .wsgi")) {
    return language_named("python");
  }
  if (extension_of(name_in(path)) == ".es6") return language_named("javascript");
  const std::string start = start_of(path, kMaxShebangBytes);
  if (start.empty()) return std::nullopt;
  static const RE2 kInterpreter(
      R"(^(?:\xEF\xBB\xBF)?#![^\n]*?\b(?:(python|pypy|(?:uv|pipx) (?:-\S+ )*run)|(node|nodejs|zx)\b|(?:bun|deno|ts-node|tsx)\b))",
      RE2::Latin1);
  std::string python;
  std::string node;
  if (is_databricks_source(start)) return language_named("python");
  if (!RE2::PartialMatch(start, kInterpreter, &python, &node)) return std::nullopt;
  return language_named(!python.empty() ? "python" : !node.empty() ? "javascript" : "typescript");
}

std::string_view unreadable_kind_of(std::string_view name) {
  static constexpr auto kKinds = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"Astro", ".astro"},
      {"CoffeeScript", ".coffee .litcoffee"},
      {"Cython", ".pyx .pxd .pxi"},
      {"Ember", ".gjs .gts"},
      {"IPython", ".ipy"},
      {"MDX", ".mdx"},
      {"Marko", ".marko"},
      {"Quarto", ".qmd"},
      {"R Markdown", ".rmd"},
      {"Sage", ".sage"},
      {"Snakemake", ".smk"},
      {"Svelte", ".svelte"},
      {"Vue", ".vue"},
  });
  const std::string extension = extension_of(name);
  for (const auto& [kind, extensions] : kKinds) {
    if (is_one_of(extension, extensions)) return kind;
  }
  if (name_in(name) == "Snakefile") return "Snakemake";
  const bool is_template =
      is_one_of(extension, ".in .j2 .jinja .jinja2 .mako .template .tmpl .tpl");
  return is_template && language_of(name.substr(0, name.size() - extension.size()))
             ? "templates of source"
             : "";
}

bool may_embed_source(std::string_view name) {
  return is_one_of(extension_of(name), ".htm .html .md");
}

std::string_view embedded_source_in(const std::string& path) {
  static const RE2 kNotebook(
      R"(\A(?:\xEF\xBB\xBF)?---\r?\n(?:[^-].*\n)*?(?:marimo-version|jupyter|jupytext):)",
      RE2::Latin1);
  static const RE2 kScript(
      R"((?i)<script\b[^>]*>(?:[^<]|<[^/])*?\b(?:import\s*[("'{*]|import\s+\w+(?:,|\s+from\b)|require\())",
      RE2::Latin1);
  if (extension_of(path) == ".md") {
    return RE2::PartialMatch(start_of(path, kMaxFrontMatterBytes), kNotebook)
               ? "notebooks in Markdown"
               : "";
  }
  return RE2::PartialMatch(start_of(path, kMaxPageBytes), kScript) ? "scripts within HTML" : "";
}

bool only_looks_like_typescript(std::string_view bytes) {
  constexpr std::size_t kPacketBytes = 188;
  skip_byte_order_mark(bytes);
  return bytes.starts_with("<?xml") || bytes.starts_with("<!DOCTYPE TS") ||
         (bytes.size() > kPacketBytes && bytes[0] == 'G' && bytes[kPacketBytes] == 'G' &&
          bytes.find('\0') != std::string_view::npos);
}

}  // namespace importgate::lint
