#include "analyzer/policy/entry.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "analyzer/policy/load.h"
#include "analyzer/policy/module_name.h"
#include "analyzer/policy/packages.h"
#include "analyzer/policy/spelling.h"
#include "analyzer/report/utf8.h"
#include "analyzer/words.h"

namespace importgate {
namespace {

std::string nfkc(const std::string& text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return text;
  utf8proc_uint8_t* result = nullptr;
  const auto size = utf8proc_map(
      reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
      static_cast<utf8proc_ssize_t>(text.size()), &result,
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(result, std::free);
  if (size < 0) throw PolicyError("it is not UTF-8 text");
  return {reinterpret_cast<const char*>(result), static_cast<std::size_t>(size)};
}

std::string trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  if (first == std::string_view::npos) return {};
  return std::string(text.substr(first, text.find_last_not_of(" \t") - first + 1));
}

bool is_name_character(Language language, std::int32_t code) {
  if (code > 0 && code < 0x80 &&
      ecosystem_of(language).name_punctuation.find(static_cast<char>(code)) !=
          std::string_view::npos) {
    return true;
  }
  const std::string_view category = utf8proc_category_string(code);
  return category[0] == 'L' || category[0] == 'M' || category[0] == 'N' || category == "Pc";
}

[[noreturn]] void reject_character(const Utf8Character& character) {
  if (character.code == '*') {
    throw PolicyError(
        "`*` may only stand alone or as the last component; for a pattern, write `re:` and a "
        "regular expression");
  }
  if (character.code == ' ' || character.code == ',' || character.code == ';') {
    throw PolicyError("an entry is one name; give each name an entry of its own");
  }
  throw PolicyError(fmt::format("a module's name cannot hold {}", backticked(character.bytes)));
}

// A line copied from requirements.txt, such as `PyYAML>=6` or `pandas[excel]`.
void reject_requirement(std::string_view name) {
  if (name.find_first_of("<>=[") == std::string_view::npos) return;
  static const RE2 kRequirement(R"(([\w.-]+) *(?:[<>=!~]=|[<>\[]).*)");
  std::string package;
  if (!RE2::FullMatch({name.data(), name.size()}, kRequirement, &package)) return;
  throw PolicyError("an entry has no version or extras; " + advice_for_package(package));
}

void check_name(Language language, List list, std::string_view name) {
  const bool has_distribution_names = ecosystem_of(language).has_distribution_names;
  if (has_distribution_names) reject_requirement(name);
  for (Prefixes prefixes(language, name); prefixes.next();) {
    std::string_view rest = prefixes.component();
    if (rest.empty() || rest == "." || rest == "..") {
      throw PolicyError("a component is missing; write the module's absolute name");
    }
    while (!rest.empty()) {
      const Utf8Character character = take_character(rest);
      if (!is_name_character(language, character.code)) reject_character(character);
    }
  }
  // A distribution's name does no harm in an allow list, but in a deny list would protect nothing.
  if (has_distribution_names && list == List::deny && name.find('-') != std::string::npos) {
    throw PolicyError("no import statement can name it, so it would deny nothing; " +
                      advice_for_package(name));
  }
}

// A folder may have any name, such as "(shop)" or "[id]".
std::string own_path(std::string_view path) {
  for (const std::string_view ending : {"/**", "/*", "/"}) {
    if (path.ends_with(ending)) path.remove_suffix(ending.size());
  }
  if (path.find_first_of("*\\\n") != std::string_view::npos) {
    throw PolicyError("a path names one file or folder, with `/` between names and no wildcard");
  }
  const std::vector<std::string_view> parts =
      split(path.substr(std::min<std::size_t>(2, path.size())), '/');
  if (parts.empty() || std::ranges::any_of(parts, [](std::string_view part) {
        return part.empty() || part == "." || part == "..";
      })) {
    throw PolicyError("a path names a file or folder below the policy's own, such as `./src/api`");
  }
  return std::string(path);
}

}  // namespace

Entry parse_entry(Language language, List list, std::string_view text) {
  Entry entry{.list = list, .written = trimmed(text)};
  const Ecosystem& ecosystem = ecosystem_of(language);
  std::string name = ecosystem.normalises_names ? trimmed(nfkc(entry.written)) : entry.written;
  if (name.empty()) throw PolicyError("an entry cannot be empty");

  if (entry.written.starts_with("re:")) {
    entry.kind = Entry::Kind::pattern;
    name = "re:" + trimmed(name.substr(3));
    entry.pattern.emplace(language, name.substr(3));
  } else if (is_own_path(name) && ecosystem.local_imports == LocalImports::by_path) {
    name = own_path(name);
  } else if (name == "*") {
    entry.kind = Entry::Kind::everything;
  } else if (name == "@stdlib" || without_scheme(language, name) == "*") {
    entry.kind = Entry::Kind::standard_library;
    name = "@stdlib";
  } else {
    name = std::string(without_scheme(language, name));
    const bool starred =
        name.ends_with(".*") || name.ends_with(std::string{ecosystem.separator, '*'});
    if (starred) name.resize(name.size() - 2);
    const bool bare_scope = name.starts_with('@') && name.find('/') == std::string::npos;
    if (bare_scope && (!ecosystem.has_scopes || !starred)) {
      throw PolicyError(!ecosystem.has_scopes
                            ? "the only group is `@stdlib`"
                            : "the only group is `@stdlib`; for a scope, write `@scope/*`");
    }
    check_name(language, list, name);
    if (bare_scope) {
      entry.kind = Entry::Kind::pattern;
      entry.pattern.emplace(language, RE2::QuoteMeta(name) + "/[^/]+");
      name += "/*";
    }
  }
  entry.canonical = std::move(name);
  return entry;
}

}  // namespace importgate
