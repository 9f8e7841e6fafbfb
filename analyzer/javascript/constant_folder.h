// Which constants an expression may be.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "analyzer/javascript/limits.h"
#include "analyzer/javascript/scopes.h"

namespace importgate::javascript {

struct Constant {
  enum class Type : std::uint8_t { string, other, nullish };
  Type type = Type::string;
  std::string text;  // as String() gives it
  auto operator<=>(const Constant&) const = default;
};

// Every value that is possible; nothing if that is not known.
using Constants = std::optional<std::vector<Constant>>;

class ConstantFolder {
 public:
  // `has_unknown_eval` says that text which was not scanned may declare or assign variables.
  ConstantFolder(const Tree& tree, const Scopes& scopes, bool has_unknown_eval);

  // The result lives as long as this object. A property's name counts as a string.
  const Constants& fold(NodeId id);
  // The texts of `parts`, with `separator` between them.
  Constants join(std::span<const NodeId> parts, std::string_view separator);
  // Each text of `left`, then `middle`, then each text of `right`.
  Constants concatenate(const Constants& left, std::string_view middle, const Constants& right);
  // Whether the node is one string as written.
  bool is_literal(NodeId id) const;
  // The variable that a name reads, if its writes are all in sight; otherwise null.
  const Variable* trusted_variable(NodeId id) const;

 private:
  // How a node's value comes from those of other nodes.
  struct Recipe {
    enum class Step : std::uint8_t { unknown, constant, any, sum, concatenation, join, slice };
    Step step = Step::unknown;
    std::vector<NodeId> inputs;        // for `join`, the separator is last
    std::optional<Constant> constant;  // for `any`, one more alternative
  };

  void note_change_of_built_ins(NodeId id);
  bool is_built_in(std::string_view method) const;
  Recipe recipe_for(NodeId id);
  Recipe recipe_for_read(NodeId id);
  Recipe recipe_for_variable(const Variable& variable);
  Recipe recipe_for_call(NodeId id);
  Recipe recipe_for_index(NodeId id);
  bool is_initialised(const Variable& variable, NodeId read) const;
  std::optional<std::vector<NodeId>> elements_of(NodeId id);
  bool leaves_array_alone(NodeId read) const;
  NodeId loop_parameter_of(NodeId call) const;
  NodeId array_looped_by(NodeId write) const;

  Constants follow(const Recipe& recipe);
  Constants any_of(const Recipe& recipe);
  Constants joined(std::span<const NodeId> parts, std::string_view separator, bool as_array);
  Constants sliced(std::span<const NodeId> inputs);
  const Constants& known(NodeId id) const;
  bool spend(std::size_t bytes);

  const Tree& tree_;
  const Scopes& scopes_;
  bool has_unknown_eval_;
  bool trusts_built_ins_;
  std::unordered_set<std::string_view> replaced_methods_;
  std::size_t budget_ = kMaxFoldedBytes;
  std::unordered_map<NodeId, Constants> values_;
  std::unordered_map<const Variable*, bool> is_fixed_array_;
  Constants unknown_;
};

}  // namespace importgate::javascript
