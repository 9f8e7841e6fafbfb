#include "analyzer/suppression/directive.h"

#include "analyzer/words.h"

namespace importgate {
namespace {

constexpr std::size_t kMaxReasonBytes = 500;

// Each finding keeps a copy of the reason.
std::string shortened(std::string_view reason) {
  if (reason.size() <= kMaxReasonBytes) return std::string(reason);
  std::size_t size = kMaxReasonBytes;
  while ((reason[size] & 0xC0) == 0x80) --size;
  return std::string(reason.substr(0, size)) + "...";
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\f"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\f") + 1);
}

std::optional<Directive> read_directive(std::string_view comment, bool stands_alone) {
  const std::size_t mark = comment.find(kDirectiveMark);
  if (mark == std::string_view::npos) return std::nullopt;
  const std::string_view before = trimmed(comment.substr(0, mark));
  const bool is_first = before.find_first_not_of("#/-") == std::string_view::npos;
  if (!is_first && (stands_alone || !(before.ends_with('#') || before.ends_with("//")))) {
    return std::nullopt;
  }

  const std::string_view rest = trimmed(comment.substr(mark + kDirectiveMark.size()));
  const std::string_view verb = rest.substr(0, rest.find_first_of(" \t"));
  if (verb != "allow") return Directive{.fault = "does not say `allow`"};
  const std::size_t dashes = rest.find("--");
  if (dashes == std::string_view::npos || trimmed(rest.substr(dashes + 2)).empty()) {
    return Directive{.fault = "gives no reason after `--`"};
  }
  Directive directive{.reason = shortened(trimmed(rest.substr(dashes + 2)))};
  for (const std::string_view written : split(rest.substr(0, dashes).substr(verb.size()), ',')) {
    const std::string_view name = trimmed(written);
    if (name.find_first_of(" \t*`'\"") != std::string_view::npos) {
      return Directive{.fault = "does not have plain names with commas between them"};
    }
    if (!name.empty()) directive.names.emplace_back(name);
  }
  if (directive.names.empty()) return Directive{.fault = "names nothing"};
  return directive;
}

}  // namespace importgate
