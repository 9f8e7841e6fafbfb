// What a check found. Plain data: each format has a renderer of its own.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace importgate {

enum class Language { python, javascript };
inline constexpr std::array kLanguages{Language::python, Language::javascript};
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
std::string_view name_of(Language language);
std::string_view name_of(Verdict verdict);
std::string_view name_of(Decision decision);
std::string_view name_of(FindingKind kind);
std::string_view name_of(Effect effect);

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
  // A stable name, explained in docs/rules.md.
  std::string rule;
  std::string message;
  // What to write instead; empty unless refused.
  std::string help;
};

struct EffectSite {
  std::uint32_t line = 1;
  Effect effect = Effect::file_read;
  auto operator<=>(const EffectSite&) const = default;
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
};

struct Report {
  std::string policy_name;
  std::vector<FileReport> files;

  // The worst verdict of any file.
  Verdict verdict() const;
};

}  // namespace importgate
