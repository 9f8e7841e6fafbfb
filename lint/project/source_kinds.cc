#include "lint/project/source_kinds.h"

#include <re2/re2.h>

#include <array>

#include "analyzer/byte_order_mark.h"
#include "analyzer/languages/front_ends.h"
#include "analyzer/words.h"
#include "lint/platform.h"
#include "lint/read_file.h"

namespace importgate::lint {
namespace {

constexpr std::size_t kMaxShebangBytes = 256;

std::string_view name_in(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace

bool may_be_script(std::string_view name) {
  const std::string extension = extension_of(name_in(name));
  return extension.empty() || extension.find_first_not_of(".0123456789") == std::string::npos ||
         is_one_of(extension, ".cgi .command .fcgi .sh .tac .wsgi");
}

std::optional<NamedLanguage> language_of_script(const std::string& path) try {
  if (is_one_of(name_in(path), "SConscript SConstruct wscript") ||
      is_one_of(extension_of(name_in(path)), ".tac .wsgi")) {
    return language_named("python");
  }
  std::error_code ignored;
  const auto status = platform::status_of(path, ignored);
  if (!status || status->kind != platform::FileKind::regular) return std::nullopt;
  static const RE2 kInterpreter(
      R"(^(?:\xEF\xBB\xBF)?#![^\n]*?\b(?:(python|pypy|uv run|pipx run)|(node|nodejs)\b|(?:bun|deno|ts-node|tsx)\b))",
      RE2::Latin1);
  std::string python;
  std::string node;
  if (!RE2::PartialMatch(read_file_start(path, kMaxShebangBytes), kInterpreter, &python, &node)) {
    return std::nullopt;
  }
  return language_named(!python.empty() ? "python" : !node.empty() ? "javascript" : "typescript");
} catch (const ReadError&) {
  return std::nullopt;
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
      {"Sage", ".sage"},
      {"Svelte", ".svelte"},
      {"Vue", ".vue"},
  });
  const std::string extension = extension_of(name);
  for (const auto& [kind, extensions] : kKinds) {
    if (is_one_of(extension, extensions)) return kind;
  }
  return {};
}

bool only_looks_like_typescript(std::string_view bytes) {
  constexpr std::size_t kPacketBytes = 188;
  skip_byte_order_mark(bytes);
  return bytes.starts_with("<?xml") || bytes.starts_with("<!DOCTYPE TS") ||
         (bytes.size() > kPacketBytes && bytes[0] == 'G' && bytes[kPacketBytes] == 'G' &&
          bytes.find('\0') != std::string_view::npos);
}

}  // namespace importgate::lint
