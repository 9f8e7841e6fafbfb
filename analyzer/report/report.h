// What a check found. Plain data: each format has a renderer of its own.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/languages/language.h"
#include "analyzer/rules/rule.h"

namespace importgate {

// From best to worst.
enum class Verdict { allowed, refused, invalid };
enum class Decision { allowed, refused, skipped };

enum class FindingKind {
  import,
  dynamic_import,
  computed_import,
  attribute,
  exec,
  introspection,
  effect,
  shell,
  syntax,
};

enum class Effect {
  file_read,
  file_write,
  file_inspect,
  process,
  network,
  environment,
  native,
  deserialize,
};

// The spellings of reports and policies, such as "file-read".
std::string_view name_of(Verdict verdict);
std::string_view name_of(Decision decision);
std::string_view name_of(FindingKind kind);
std::string_view name_of(Effect effect);

// Why a finding that the policy refuses is skipped. Only `check` has these.
struct Suppression {
  enum class Source { comment, baseline };
  Source source = Source::comment;
  std::string reason;
};

struct Finding {
  // From 1, in characters. The end is one past the last character.
  std::uint32_t line = 1;
  std::uint32_t column = 1;
  std::uint32_t end_line = 1;
  std::uint32_t end_column = 1;
  FindingKind kind = FindingKind::import;
  // The dotted name that was judged, where it is known.
  std::optional<std::string> name;
  Decision decision = Decision::allowed;
  Rule rule = Rule::allowlisted;
  std::string message;
  // What to write instead; empty unless refused.
  std::string help;
  // In a notebook, from 1 among all its cells; positions are then within the cell. Otherwise 0.
  std::uint32_t cell = 0;
  std::optional<Suppression> suppression;
};

// The name that was judged, or else that of the rule.
std::string_view subject_of(const Finding& finding);

struct EffectSite {
  std::uint32_t line = 1;
  Effect effect = Effect::file_read;
  // As in a Finding.
  std::uint32_t cell = 0;
  auto operator<=>(const EffectSite&) const = default;
};

// What a check has to say that changes no verdict, such as that a suppression is stale.
struct Notice {
  std::string path;
  // Each is 0 where it does not apply.
  std::uint32_t cell = 0;
  std::uint32_t line = 0;
  Rule rule = Rule::unused_policy;
  std::string message;
};

// One name of an import statement that the policy allows.
struct Import {
  // Python: absolute, so `from . import b` in the package `a` is {"a", "b"}, and in no package is
  // {"b", ""}. JavaScript: a module's name without `node:`, or a relative path as it is written.
  std::string module;
  // Of `from module import member` or `import {member} from "module"`; empty for `*`.
  std::string member;
  // The module is relative, or the caller's own.
  bool is_local = false;
  // The statement is directly at module level, and is not `lazy`, so the module is loaded unless
  // the script ends first.
  bool is_unconditional = false;

  bool operator==(const Import&) const = default;
};

struct FileReport {
  std::string path;
  Language language = Language::python;
  Verdict verdict = Verdict::allowed;
  std::vector<Finding> findings;    // in source order
  std::vector<EffectSite> effects;  // sorted, each once
  // The decoded text that positions refer to; empty if the bytes could not be decoded.
  std::string text;
  // How many findings were left out, to keep a result short.
  std::size_t omitted_findings = 0;
  // A notebook has these in place of `text`: the text of each cell, empty unless it is code.
  std::vector<std::string> cells;
  std::vector<Notice> notices;
  // In source order. For callers only: no format shows them, and a project's scan drops them.
  std::vector<Import> imports;
};

struct Report {
  std::string policy_name;
  std::vector<FileReport> files;
  // Beyond those of its files.
  std::vector<Notice> notices;
  // How many source files a walk met and cannot scan. Notices say which.
  std::size_t unscanned_sources = 0;
  // How many other policies applied, under `nested`.
  std::size_t nested_policies = 0;

  // The worst verdict of any file.
  Verdict verdict() const;
};

}  // namespace importgate
