// Earlier cells, reduced to a short script that leaves the same state behind. A cell is scanned as
// the rest of that script. It is written from a slice of the archive, in this order:
//
//   globals that a star import may have replaced, the star imports, the other globals,
//   what went out of sight, code that may still run | the cell | the globals in doubt
//
// Code that has finished is not in it, so no later cell can change what that code was found to do.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "analyzer/python/model/inherited.h"

namespace importgate::python {

// A fact, without its provenance.
struct FactKey {
  Span span;
  FactKind kind;
  Spelling spelling;
  Effect effect;
  bool tentative;
  std::string name;
  std::string via;
  std::string method;

  explicit FactKey(const Fact& fact)
      : span(fact.span),
        kind(fact.kind),
        spelling(fact.spelling),
        effect(fact.effect),
        tentative(fact.tentative),
        name(fact.name),
        via(fact.via),
        method(fact.method) {}
  auto operator<=>(const FactKey&) const = default;
};

// A def, class, lambda, comprehension or annotation that holds code which may run after its cell.
struct Survivor {
  NodeId root = kNone;
  TextId label = 0;      // the name that it was defined with, if any
  bool escaped = false;  // it may run even when no global has that name
  Provenance provenance;
};

// The name that a def or class binds, or kNone for any other node.
NodeId target_of(const Tree& tree, NodeId id);

// How the name begins of a def or class that no global holds any longer.
inline constexpr char kNameless = '<';

// A global that may be unbound, so that a built-in or a star import shows through. It is bound once
// more after the cell: a function that reads it is then at fault only in a cell that may call it.
struct DoubtfulGlobal {
  TextId name = 0;
  Values constants;
};

struct Prelude {
  Tree tree;  // it has no root
  std::vector<NodeId> statements;
  std::uint32_t end = 0;  // past every offset in the tree
  std::size_t bytes = 0;  // of the whole archive's text and constants
  Inherited inherited;
  std::vector<Survivor> survivors;      // in order
  std::vector<std::uint64_t> code_ids;  // of each survivor, in the archive
  std::vector<DoubtfulGlobal> doubtful;
  std::set<FactKey> judged;   // facts in survivors that the check of some cell has seen
  std::set<FactKey> at_rest;  // facts that hold with no cell at all
};

// Appends statements to a tree, each at offsets of its own.
class StatementWriter {
 public:
  StatementWriter(Tree& tree, Inherited& inherited, std::vector<NodeId>& statements,
                  std::uint32_t& offset)
      : tree_(tree), inherited_(inherited), statements_(statements), offset_(offset) {}

  // Takes this many offsets, and returns the first.
  std::uint32_t reserve(std::uint32_t width);
  NodeId leaf(Kind kind, TextId text = 0);
  NodeId value(InheritedValue value);
  NodeId parent(Kind kind, std::initializer_list<NodeId> children, TextId text = 0);
  NodeId assignment(TextId name, InheritedValue given);
  // Unless it is `sure` to have run, the statement goes under an `if`.
  void append(NodeId statement, bool sure = true);

 private:
  Tree& tree_;
  Inherited& inherited_;
  std::vector<NodeId>& statements_;
  std::uint32_t& offset_;
};

}  // namespace importgate::python
