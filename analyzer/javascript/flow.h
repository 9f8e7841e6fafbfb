// Follows modules, and the functions that load or run code, from where they first appear to every
// place that they can reach. It ignores the order of statements.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "analyzer/check.h"
#include "analyzer/javascript/constant_folder.h"
#include "analyzer/javascript/names.h"
#include "analyzer/javascript/requests.h"

namespace importgate::javascript {

// Text that the script is known to run.
struct EvalText {
  NodeId call = kNoNode;
  std::string text;
  Setting setting = Setting::global;
  std::string via;  // empty for a guess, whose text may be no code at all
  Provenance provenance;
};

struct Findings {
  Facts facts;
  std::vector<EvalText> texts;
  bool has_unknown_eval = false;
};

class Flow {
 public:
  Flow(const Tree& tree, const CheckContext& context, bool has_unknown_eval);

  // Throws TooComplex.
  Findings run() &&;

 private:
  struct Value {
    std::string_view name;     // as in names.h
    bool is_listed = false;    // imported, so judged by the lists; a global is not
    bool is_promised = false;  // it is still inside the promise of `import()`
    bool is_folded = false;    // a folded name led to it
    auto operator<=>(const Value&) const = default;
  };
  enum class Stage : std::uint8_t {
    computed,  // the expression has the value
    stored,    // the name, member or pattern is given it
    returned,  // the function returns it
  };
  struct WorkItem {
    NodeId node;
    Stage stage;
    Value value;
  };

  // flow.cc: where values start, and how they move.
  void seed(NodeId id);
  void seed_name(NodeId id);
  void seed_this(NodeId id);
  void send(NodeId id, Stage stage, Value value);
  void spend_steps(NodeId id, std::size_t steps);
  void move_up(NodeId id, Value value);
  void move_through_operator(NodeId id, Value value);
  void move_out_of_statement(NodeId id, Value value);
  void store(NodeId id, Value value);
  void store_in_variable(NodeId id, Value value);
  void store_in_parameter(NodeId function, std::size_t index, NodeId from, Value value);
  void pass(NodeId argument, Value value);
  std::vector<NodeId> plain_calls_of(NodeId function) const;
  void release(NodeId id, Value value);
  void add(NodeId id, Fact fact, Value value);
  std::string_view keep(std::string name);

  // flow_members.cc
  struct Selection {
    NodeId key;
    NodeId result;
    Stage stage;
  };
  Selection selection_in(NodeId access_or_entry) const;
  void seed_member(NodeId owner, Selection selection);
  void seed_reflection(NodeId call);
  bool is_known_function(NodeId id) const;
  bool is_method_of_built_in(NodeId access) const;
  const Constants& keys_of(Selection selection, Constants& storage);
  void select(Value owner, Selection selection);
  void select_unknown(Value owner, Selection selection);
  void select_key(Value owner, std::string_view key, Selection selection);
  void reach(NodeId id, Value member, bool is_assigned);
  bool select_method(Value owner, std::string_view key, NodeId access);
  void select_from_promise(Value promise, NodeId access);

  // flow_calls.cc
  struct Call {
    NodeId node;
    std::vector<NodeId> arguments;
    NodeId argument(std::size_t index) const {
      return index < arguments.size() ? arguments[index] : kNoNode;
    }
  };
  void seed_statement(NodeId id);
  void add_stated_imports(NodeId statement, NodeId source);
  void mention_members(NodeId statement, NodeId source);
  void invoke(const Call& call, Value callee);
  void import_by_call(const Call& call, Value callee);
  // Gives the module, with an empty name if it is not one to follow.
  Value import_specifier(NodeId id, std::string_view specifier, Spelling spelling, Value importer);
  void evaluate(const Call& call, Value callee);
  Constants function_texts(const Call& call);
  void run_texts(const Call& call, const Constants& texts, Setting setting, Value callee);
  void invoke_guess(const Call& call, Value callee);
  void start_worker(const Call& call, Value callee);
  bool is_url(NodeId id) const;
  bool names_own_file(NodeId id) const;
  bool renames_own_file(NodeId id) const;
  void note_effects(NodeId id, Value value, NodeId flags);

  const Tree& tree_;
  const CheckContext& context_;
  Scopes scopes_;
  ConstantFolder constant_folder_;
  Findings findings_;
  std::vector<WorkItem> pending_;
  std::vector<RequestCall> requests_;
  std::size_t steps_left_;
  bool may_rename_own_file_;
  std::unordered_set<std::string> names_;
  std::map<Value, std::uint32_t> value_numbers_;
  std::unordered_set<std::uint64_t> arrived_;
  std::unordered_map<const Variable*, std::vector<Value>> held_;
  std::unordered_map<NodeId, bool> is_called_plainly_;
};

}  // namespace importgate::javascript
