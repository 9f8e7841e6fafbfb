// What a language front end learns from a script. Facts know no policy and no syntax tree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "analyzer/report/report.h"

namespace importgate {

// Byte offsets into the script's decoded text.
struct Span {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  auto operator<=>(const Span&) const = default;
};

// Thrown by a front end or the judge when a script is past a limit in docs/reference/limits.md.
class TooComplex : public std::runtime_error {
 public:
  TooComplex(Span where, const std::string& message) : std::runtime_error(message), span(where) {}
  Span span;
};

inline constexpr std::size_t kMaxFindings = 100'000;

// How many bytes of the text that a script runs are scanned. Folding makes long text of short, and
// a one-line script must not cost what the largest does. Written text may be nested 8 deep.
constexpr std::size_t text_allowance(std::size_t script_bytes) {
  return (std::size_t{128} << 10) + 8 * script_bytes;
}

enum class FactKind : std::uint8_t {
  import,   // `name` is imported
  hold,     // `name` is reached, and all that is then done with it has facts of its own
  use,      // `name` is called, assigned to or otherwise used as a whole
  release,  // `name` may be a module, and goes where the front end cannot follow it
  mention,  // `name` is another spelling of something, and is judged as a tentative name is
  spread,   // each member of `name` gets a name of its own, whose uses have tentative facts
  route,    // `via` leads to a module that is not written down
  exec,     // `via` runs text as code
  effect,   // `via` probably has `effect`
  request,  // `via` sends `method` to one of the endpoints in `name`, with spaces between them
};

// How the script gives a module's name, a member's name, or the text to run.
enum class Spelling : std::uint8_t {
  syntax,    // in an import statement
  literal,   // as one string literal
  folded,    // as an expression whose values constants prove
  unknown,   // as anything else
  released,  // not at all: the function that takes it goes out of sight
  broken,    // text to run that is known, but does not parse
};

// What an import's name stands for.
enum class Origin : std::uint8_t {
  named,      // a module, which the lists judge
  local,      // the path of data, or of source that is scanned too
  unscanned,  // a path or URL that may lead to any code
};

// How the scan came by a fact. A policy that skips or refuses that step says nothing of the fact.
struct Provenance {
  bool folded_name = false;    // a module or member was named by a folded expression
  bool executed_text = false;  // the code is in text given to exec or its kin
  bool type_checking = false;  // only type checkers read the code
  bool quoted = false;         // the code is in a string that stands for a type

  auto operator<=>(const Provenance&) const = default;
  Provenance operator|(Provenance other) const {
    return {folded_name || other.folded_name, executed_text || other.executed_text,
            type_checking || other.type_checking, quoted || other.quoted};
  }
};

struct Fact {
  FactKind kind = FactKind::import;
  Span span;
  // An absolute dotted name; empty where it is unknown.
  std::string_view name;
  // The function or construct at work, as a user would write it; may be empty.
  std::string_view via;
  Spelling spelling = Spelling::syntax;
  Origin origin = Origin::named;
  Effect effect = Effect::file_read;
  Provenance provenance;
  // An import that is an instruction to the compiler, which no policy refuses.
  bool directive = false;
  // `name` may not exist, or needs no import. It is refused only where a policy singles it out.
  bool tentative = false;
  // For code from an earlier cell that this one changes: how, in words. `span` is then the cause.
  std::string_view earlier;
  // Of a request, in upper case; empty where it is unknown.
  std::string_view method;
  // Of an import: other names by which a policy can deny it, with line breaks between them.
  std::string_view aliases;
};

// One name of an import statement. The import facts with the same span decide whether it is
// allowed.
struct StatedImport {
  Span span;
  Import import;  // `is_local` only if the statement alone shows that
};

// Facts in any order, and the text that they point to.
class Facts {
 public:
  Facts() = default;
  Facts(Facts&&) = default;
  Facts& operator=(Facts&&) = default;

  void add(Fact fact) {
    fact.name = keep(fact.name);
    fact.via = keep(fact.via);
    fact.earlier = keep(fact.earlier);
    fact.method = keep(fact.method);
    fact.aliases = keep(fact.aliases);
    facts_.push_back(fact);
  }
  void mark_all(Provenance provenance) {
    for (Fact& fact : facts_) fact.provenance = fact.provenance | provenance;
  }
  // For facts that were found in a translation of the script.
  void move_spans(const auto& original_of) {
    for (Fact& fact : facts_) fact.span = original_of(fact.span);
    for (StatedImport& stated : imports_) stated.span = original_of(stated.span);
  }
  const std::vector<Fact>& all() const { return facts_; }

  void add_import(StatedImport stated) { imports_.push_back(std::move(stated)); }
  // In source order, but with those in text that is run after the script's own.
  const std::vector<StatedImport>& imports() const { return imports_; }

 private:
  std::string_view keep(std::string_view text) {
    if (text.empty()) return {};
    const auto kept = words_.find(text);
    return kept != words_.end() ? *kept : *words_.insert(storage_.emplace_front(text)).first;
  }

  std::vector<Fact> facts_;
  std::vector<StatedImport> imports_;
  std::forward_list<std::string> storage_;
  std::unordered_set<std::string_view> words_;
};

}  // namespace importgate
