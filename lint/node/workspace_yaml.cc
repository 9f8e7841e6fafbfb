#include "lint/node/workspace_yaml.h"

#include <re2/re2.h>

#include <algorithm>
#include <stdexcept>

#include "analyzer/policy/load.h"
#include "lint/platform.h"
#include "lint/read_file.h"

namespace importgate::lint {
namespace {

constexpr std::size_t kMaxYamlBytes = std::size_t{4} << 20;

// In either of YAML's styles.
void add_patterns(const std::string& text, WorkspaceYaml& yaml) {
  static const RE2 kList(
      R"((?m)^["']?packages["']?:(?:\s|#.*)*?(\[[^\]]*\]|\n(?:(?:[ \t#-].*)?\n)*(?:[ \t-].*)?))");
  static const RE2 kItem(
      R"re(#.*|"([^"]*)"|'([^']*)'|([^\s,\[\]#-](?:\{[^\s}]*\}|[^\s,\[\]])*))re");
  std::string list;
  RE2::PartialMatch(text, kList, &list);
  re2::StringPiece rest(list);
  for (std::string a, b, c; RE2::FindAndConsume(&rest, kItem, &a, &b, &c);) {
    if (!a.append(b).append(c).empty()) yaml.patterns.push_back(a);
  }
}

void add_aliases(const std::string& text, WorkspaceYaml& yaml) {
  static const RE2 kAlias(R"re((?m)#.*|([^\s"',{#]+)["']?:[ \t]+["']?((?:npm|jsr):[^\s"',}]+))re");
  re2::StringPiece rest(text);
  for (std::string name, version; RE2::FindAndConsume(&rest, kAlias, &name, &version);) {
    if (!name.empty()) yaml.aliases.emplace(name, version);
  }
}

// The ways in which a file is damaged by a merge, or by being cut short.
void check_whole(const std::string& path, const std::string& text, Manifests& manifests) {
  static const RE2 kConflict(R"((?m)^(<{7}|>{7}))");
  static const RE2 kUnclosed(
      R"((?m)^(packages:[ \t]*\[[^\]]*\z|[ \t]*-[ \t]+(?:"[^"]*|'[^']*)\z))");
  for (const auto& [damage, message] :
       {std::pair(&kConflict, "it has a merge conflict"),
        std::pair(&kUnclosed, "a list or a string is never closed")}) {
    re2::StringPiece found;
    if (!RE2::PartialMatch(text, *damage, &found)) continue;
    const auto lines_before = std::count(text.data(), found.data(), '\n');
    manifests.note_fault(path, static_cast<std::size_t>(lines_before) + 1, message);
  }
}

std::string read_yaml(const std::string& path, Manifests& manifests) try {
  if (!platform::is_present(path)) return {};
  std::string text = decode_policy_text(read_file(path, kMaxYamlBytes), "");
  check_whole(path, text, manifests);
  return text;
} catch (const std::runtime_error& error) {
  manifests.note_fault(path, error);
  return {};
}

}  // namespace

WorkspaceYaml read_workspace_yaml(const std::string& folder, Manifests& manifests) {
  WorkspaceYaml yaml;
  const std::string pnpm = read_yaml(folder + "/pnpm-workspace.yaml", manifests);
  add_patterns(pnpm, yaml);
  add_aliases(pnpm, yaml);
  add_aliases(read_yaml(folder + "/.yarnrc.yml", manifests), yaml);
  return yaml;
}

}  // namespace importgate::lint
