// What earlier cells left behind: their globals, and their code that may still run. It is indexed,
// so that a cell is scanned with only the slice of it that the cell needs or may change.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analyzer/python/cells/prelude.h"

namespace importgate::python {

// A Referent that belongs to no tree.
struct StoredReferent {
  std::string name;  // empty for the dict of the globals
  Shape shape = Shape::named;
  bool imported = true;
  Provenance provenance;
  auto operator<=>(const StoredReferent&) const = default;
};

struct StoredValue {
  std::vector<StoredReferent> referents;
  Values constants;
  bool is_text = false;
};

struct StoredImport {
  Kind kind = Kind::import;
  std::string name;
  std::string from;  // for a member
};

struct StoredGlobal {
  StoredValue value;
  std::optional<StoredImport> import;  // the import that alone binds it, if one does
  bool doubtful = false;
  bool under_star = false;
};

// A survivor. Its offsets start at 0, and its root is the last node.
struct StoredCode {
  struct Node {
    Kind kind = Kind::absent;
    std::uint32_t text = 0;  // an index into `texts`
    Span span;
    std::uint32_t child_count = 0;
  };
  std::vector<Node> nodes;
  std::vector<std::uint32_t> children;  // those of each node in turn
  std::vector<std::string> texts;
  std::vector<StoredValue> values;  // those of each `inherited` node in turn
  std::set<FactKey> judged;

  std::string label;
  bool is_named = false;  // the global `label` may still hold it
  bool is_sure = false;   // and surely does
  bool escaped = false;
  Provenance provenance;
};

// What bears on all code alike. It changes only a bounded number of times, or for a new star
// import.
struct Environment {
  Tampering tampering;
  bool exposed_builtins = false;
  bool renames_package = false;
  std::map<std::string, bool> stars;  // whether each surely hides built-ins
  // What went out of sight. Modules that expose the same attributes share an entry.
  std::map<std::string, StoredReferent> escapes;
  std::set<std::string> libraries;  // the imported ones whose methods have effects
  std::set<std::string> words;      // those that the rules look for anywhere in a script
  bool operator==(const Environment&) const = default;
};

// Code keeps its id, and ids are in the order of definition.
using CodeId = std::uint64_t;

// How a piece of code is tied to a name. The comments say when a cell needs that code.
enum class Relation : std::uint8_t {
  // All such code is needed.
  defines,       // when the global is bound again, or its body matters
  reads,         // when the global changes what it refers to
  folds,         // when the global changes its constants
  has_unjudged,  // it has facts that no check has seen: when the cell names it, or a global of it
  refers_to,     // when this dotted name turns out to be a module
  has_annotation_text,  // when annotations are evaluated
  has_lapsed_facts,  // some of its judged facts no longer hold: by the next cell, which drops them
  trusts_globals,    // when a cell tampers with variables
  // Code with the same variant has the same effect, so one piece of each variant is needed.
  writes,            // when the global is bound again
  unbinds,           // when the global is named
  passes_to,         // a module or a path, as an argument: when the function's body matters
  shares,            // it may keep or change the value: when the global is bound again
  stores_attribute,  // when that attribute is taken for a module's
  affects_all,       // always
};

struct Link {
  Relation relation = Relation::reads;
  std::string name;
  std::string variant;
  auto operator<=>(const Link&) const = default;
};

class Archive {
 public:
  // Null if there is none.
  const StoredGlobal* global(std::string_view name) const;
  const StoredCode& code(CodeId id) const { return code_.at(id).code; }

  std::vector<const Link*> links_of(CodeId id) const;
  bool has(Relation relation, std::string_view name) const;
  bool has(const Link& link) const;
  std::vector<CodeId> all(Relation relation, std::string_view name = {}) const;
  // The last to be defined, which is where the flow puts the facts that they share.
  std::vector<CodeId> one_of_each_variant(Relation relation, std::string_view name = {}) const;
  // One global for each set of referents that globals hold.
  std::vector<std::string> holders() const;
  const std::set<std::string>& globals_not_under_star() const { return not_under_star_; }
  // Whether some code reads a global that may be unbound, in a way that bears on its facts.
  bool has_doubtful_reads() const { return !doubtfully_read_.empty(); }
  // Whether a name that is read while it is unbound may give something that the rules follow.
  bool matters_if_unbound(std::string_view name) const;

  // Each write has a greater version than those before it. All are greater than 0.
  std::uint64_t version() const { return version_; }
  std::vector<std::string> globals_since(std::uint64_t earlier) const;
  std::vector<CodeId> code_since(std::uint64_t earlier) const;

  void add_global(const std::string& name, StoredGlobal stored);
  void remove_global(const std::string& name);
  // Takes the place of removed code, if `id` is given. Gives nothing for nameless code that repeats
  // what is here, as when a cell is run again.
  std::optional<CodeId> add_code(StoredCode stored, std::optional<CodeId> id);
  void remove_code(CodeId id);
  void add_links(CodeId id, const std::set<Link>& links);
  void add_module(std::string_view name);
  // A forgotten value is unknown, which is safe as no stored code reads it.
  void forget_large_constants();

  const ModuleNames& modules() const { return modules_; }
  std::size_t bytes() const { return size_.bytes; }
  bool is_too_large() const;

  Environment environment;
  bool finds_requests = false;  // as in CheckContext
  // What the stored code does to variables with no cell at all.
  Tampering resting_tampering;
  // For each kind of tampering, the version up to which everything has been judged under it.
  std::map<std::uint32_t, std::uint64_t> swept_versions;

 private:
  using Index = std::set<std::pair<Link, CodeId>>;
  struct Size {
    std::size_t nodes = 0;
    std::size_t bytes = 0;
    std::size_t offsets = 0;
  };
  struct GlobalEntry {
    StoredGlobal global;
    std::uint64_t version = 0;
    Size size;
    std::size_t forgettable_weight = 0;
  };
  struct CodeEntry {
    StoredCode code;
    std::uint64_t version = 0;
    Size size;
    std::vector<Index::const_iterator> links;
  };

  Index::const_iterator first_of(Relation relation, std::string_view name) const;
  bool is_of(Index::const_iterator at, Relation relation, std::string_view name) const;
  void reclassify(const std::string& name);
  void grow(Size size);
  void shrink(Size size);

  std::map<std::string, GlobalEntry, std::less<>> globals_;
  std::map<CodeId, CodeEntry> code_;
  Index index_;
  ModuleNames modules_;
  std::uint64_t version_ = 0;
  std::map<std::uint64_t, std::string> globals_by_version_;
  std::map<std::uint64_t, CodeId> code_by_version_;
  std::map<std::vector<StoredReferent>, std::set<std::string>> holders_;
  std::set<std::string> nameless_code_;  // the fingerprints
  std::set<std::string> not_under_star_;
  std::set<std::string> doubtfully_read_;
  std::set<std::pair<std::size_t, std::string>> forgettable_;  // by weight
  std::size_t forgettable_weight_ = 0;
  Size size_;
};

// The variant of Relation::affects_all for code that evaluates annotations.
inline constexpr std::string_view kEvaluatesAnnotations = "annotations";

// Equal exactly for equal lists.
std::string fingerprint_of(const std::vector<StoredReferent>& referents);

}  // namespace importgate::python
