// What comes of `a.b`, `a[b]` and `{b} = a`.
#include <algorithm>
#include <utility>

#include "analyzer/javascript/flow.h"
#include "analyzer/words.h"

namespace importgate::javascript {
namespace {

constexpr std::string_view kBuiltInFunctions =
    "Array ArrayBuffer BigInt Boolean Buffer Date Error Function Map Number Object Promise Proxy "
    "RangeError RegExp Set String Symbol SyntaxError TypeError URL Uint8Array WeakMap WeakSet atob "
    "btoa clearInterval clearTimeout decodeURI decodeURIComponent encodeURI encodeURIComponent "
    "escape fetch isFinite isNaN parseFloat parseInt queueMicrotask setImmediate setInterval "
    "setTimeout structuredClone unescape";
constexpr std::size_t kMaxFunctionHops = 8;

}  // namespace

Flow::Selection Flow::selection_in(NodeId access_or_entry) const {
  const NodeId id = access_or_entry;
  switch (tree_[id].kind) {
    case Kind::member:
    case Kind::subscript:
      return {tree_.child(id, Field::key), id, Stage::computed};
    case Kind::pair_pattern:
      return {tree_.child(id, Field::key), tree_.child(id, Field::value), Stage::stored};
    case Kind::default_pattern:
      return {tree_.first_child(id), id, Stage::stored};
    case Kind::specifier:
      return {tree_.first_child(id), tree_[id].end - 1, Stage::stored};
    default:
      return {id, id, Stage::stored};
  }
}

// A shorthand is the key itself, and not a variable that holds it.
const Constants& Flow::keys_of(Selection selection, Constants& storage) {
  const Node& key = tree_[selection.key];
  const bool is_shorthand = key.kind == Kind::identifier && selection.stage == Stage::stored;
  if (!is_shorthand && key.kind != Kind::property) return constant_folder_.fold(selection.key);
  return storage = std::vector{Constant{.text = std::string(key.text)}};
}

// Some members matter whatever object they are taken from.
void Flow::seed_member(NodeId owner, Selection selection) {
  Constants storage;
  const Constants& keys = keys_of(selection, storage);
  if (!keys) {
    if (is_known_function(owner)) send(selection.result, selection.stage, {kAnyMember});
    return;
  }
  for (const Constant& key : *keys) {
    std::string_view name = name_of_telling_member(key.text);
    if (key.text == "constructor" && is_known_function(owner)) {
      name = kFunction;
    } else if (key.text == "constructor") {
      // `this` is seldom a function, so there only a call of what is made counts.
      name = tree_[owner].kind == Kind::this_value ? kAnyMember : kConstructor;
    } else if (key.text == "caller" && is_known_function(owner)) {
      // A caller's `arguments` may be those of the function that holds all of a CommonJS file.
      add(selection.key, {.kind = FactKind::route, .via = "caller"}, {});
    }
    if (role_of(name) == Role::route) {
      add(selection.key, {.kind = FactKind::route, .via = display_name(name)}, {});
    }
    send(selection.result, selection.stage, {name});
  }
}

void Flow::seed_reflection(NodeId call) {
  const NodeId callee = tree_.child(call, Field::callee);
  const std::string_view method = tree_.property_of(callee);
  if (!is_one_of(scopes_.global_name(tree_.first_child(callee)), "Object Reflect")) return;
  const Call reflection{call, tree_.arguments_of(call)};
  if (reflection.arguments.size() < 2) return;
  if (method == "get")
    return seed_member(reflection.argument(0), {reflection.argument(1), call, Stage::computed});
  if (method != "getOwnPropertyDescriptor" || !is_known_function(reflection.argument(0))) return;
  const Constants& keys = constant_folder_.fold(reflection.argument(1));
  if (keys && std::ranges::count(*keys, "constructor", &Constant::text) != 0)
    release(call, {kFunction});
}

// Whether the expression is a function, or has the same `constructor` as one.
bool Flow::is_known_function(NodeId id) const {
  for (std::size_t hops = 0; hops < kMaxFunctionHops && id != kNoNode; ++hops) {
    const Kind kind = tree_[id].kind;
    if (tree_.is_function(id) || kind == Kind::class_declaration || kind == Kind::class_expression)
      return true;
    if (const Variable* variable = scopes_.variable_of(id)) {
      id = variable->writes.empty() ? kNoNode : scopes_.value_written(variable->writes.front());
    } else if (kind == Kind::call) {
      const NodeId callee = tree_.child(id, Field::callee);
      if (tree_.property_of(callee) != "getPrototypeOf") return tree_.property_of(callee) == "bind";
      id = tree_.first_child(tree_.child(id, Field::arguments));
    } else if (!tree_.is_access(id)) {
      return is_one_of(scopes_.global_name(id), kBuiltInFunctions);
    } else if (tree_.property_of(id) == "__proto__") {
      id = tree_.first_child(id);
    } else {
      return is_method_of_built_in(id);
    }
  }
  return false;
}

bool Flow::is_method_of_built_in(NodeId access) const {
  const Node& key = tree_[tree_.child(access, Field::key)];
  if (key.kind != Kind::property && key.kind != Kind::string) return false;
  if (is_one_of(key.text, "constructor callee")) return true;
  NodeId owner = tree_.first_child(access);
  if (key.text == "prototype") return scopes_.global_name(owner) == "Function";
  if (tree_.property_of(owner) == "prototype") owner = tree_.first_child(owner);
  const Kind kind = tree_[owner].kind;
  const std::string_view global = scopes_.global_name(owner);
  const bool is_literal = kind == Kind::array || kind == Kind::string || kind == Kind::regex ||
                          kind == Kind::number ||
                          (kind == Kind::object && tree_.first_child(owner) == kNoNode);
  return !is_one_of(key.text, "length name") &&
         (is_literal || is_one_of(global, kBuiltInFunctions) ||
          is_one_of(global, "JSON Math Reflect console"));
}

void Flow::select(Value owner, Selection selection) {
  Constants storage;
  const Constants& keys = keys_of(selection, storage);
  if (!keys) return select_unknown(owner, selection);
  const bool is_written_out = storage || tree_[selection.key].kind == Kind::number ||
                              constant_folder_.is_literal(selection.key);
  spend_steps(selection.key, keys->size());
  if (!is_written_out && role_of(owner.name) >= Role::holder) {
    add(selection.key,
        {.kind = FactKind::route,
         .via = display_name(owner.name) + "[...]",
         .spelling = Spelling::folded},
        owner);
    owner.is_folded = true;
  }
  for (const Constant& key : *keys) select_key(owner, key.text, selection);
}

void Flow::select_unknown(Value owner, Selection selection) {
  const bool is_read = selection.stage == Stage::stored || scopes_.is_read(selection.result);
  if (owner.name == kThis && is_read) return send(selection.result, selection.stage, {kAnyMember});
  if (owner.name == kGlobal && !is_read) return;
  if (role_of(owner.name) != Role::holder) return release(selection.key, owner);
  if (owner.is_listed) add(selection.key, {.kind = FactKind::release, .name = owner.name}, owner);
  add(selection.key,
      {.kind = FactKind::route,
       .name = owner.is_listed ? owner.name : "",
       .via = display_name(owner.name) + "[...]",
       .spelling = Spelling::unknown},
      owner);
}

void Flow::select_key(Value owner, std::string_view key, Selection selection) {
  const bool is_access = selection.stage == Stage::computed;
  const bool is_assigned = is_access && scopes_.access(selection.result) == Access::assign;
  if (is_access && select_method(owner, key, selection.result)) return;
  if ((owner.name == kArguments && key != "length") ||
      (is_assigned && redirects_require(owner.name, key))) {
    const std::string via = display_name(owner.name) + (is_assigned ? "." + std::string(key) : "");
    return add(selection.key, {.kind = FactKind::route, .via = via}, owner);
  }
  Value member = owner;
  member.name = keep(name_of_member(owner.name, key));
  if (hides_owner(owner.name, key)) return release(selection.key, owner);
  if (member.name.empty()) return;
  if (member.name.size() > kMaxNameBytes ||
      std::cmp_greater_equal(std::ranges::count(member.name, '/'), kMaxNameParts)) {
    return release(selection.key, owner);
  }
  // `module.require` looks from the folder of whatever it is called on.
  if (owner.name == kModule && member.name == kRequire &&
      tree_.call_of(selection.result) == kNoNode) {
    member.name = kOtherRequire;
  }
  member.is_listed = is_module_name(member.name) && (owner.is_listed || member.name == "module");
  reach(selection.key, member, is_assigned);
  if (!is_access || scopes_.is_read(selection.result))
    send(selection.result, selection.stage, member);
}

void Flow::reach(NodeId id, Value member, bool is_assigned) {
  const std::string via = display_name(member.name);
  if (member.is_listed)
    add(id, {.kind = is_assigned ? FactKind::use : FactKind::hold, .name = member.name}, member);
  if (const auto effect = effect_of_touch(member.name)) {
    add(id, {.kind = FactKind::effect, .via = via, .effect = *effect}, member);
  }
  if (role_of(member.name) == Role::route) {
    add(id, {.kind = FactKind::route, .name = member.is_listed ? member.name : "", .via = via},
        member);
  }
}

// Follows the methods that every object or function has. Says whether nothing is left to do.
bool Flow::select_method(Value owner, std::string_view key, NodeId access) {
  const NodeId call = tree_.call_of(access);
  if (call == kNoNode) return false;
  if (returns_receiver(owner.name, key)) {
    send(call, Stage::computed, owner);
    return key == "valueOf";
  }
  const bool loads_code = role_of(owner.name) >= Role::importer || owner.name == kConstructor;
  const std::string_view forwarders = owner.name == kConstructor ? "apply bind call" : "call";
  if (!loads_code || !is_one_of(key, forwarders)) return false;
  if (key == "bind") send(call, Stage::computed, owner);
  Call shifted{call, tree_.arguments_of(call)};
  // This is how an old-style class calls its parent's constructor.
  if (owner.name == kConstructor && tree_[shifted.argument(0)].kind == Kind::this_value)
    return true;
  if (!shifted.arguments.empty() && tree_[shifted.argument(0)].kind != Kind::spread) {
    shifted.arguments.erase(shifted.arguments.begin());
  }
  invoke(shifted, owner);
  return true;
}

void Flow::select_from_promise(Value promise, NodeId access) {
  const NodeId call = tree_.call_of(access);
  const std::string_view method = tree_.property_of(access);
  if (call == kNoNode || !is_one_of(method, "then catch finally")) return release(access, promise);
  if (method != "then") return send(call, Stage::computed, promise);
  promise.is_promised = false;
  store_in_parameter(tree_.first_child(tree_.child(call, Field::arguments)), 0, access, promise);
}

}  // namespace importgate::javascript
