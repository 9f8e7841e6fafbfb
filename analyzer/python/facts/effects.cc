// The likely effects of calls.
#include <algorithm>
#include <unordered_set>

#include "analyzer/python/effect_table.h"
#include "analyzer/python/facts/scan.h"
#include "analyzer/python/words.h"

namespace importgate::python {
namespace {

using Effects = std::vector<Effect>;

constexpr std::string_view kPathKeywords =
    "buf database excel_writer fid file filename filepath_or_buffer files fname fp io name path "
    "path_or_buf path_or_buffer source";

NodeId path_argument(const Tree& tree, NodeId call) {
  for (const std::string_view keyword : split(kPathKeywords)) {
    const NodeId argument = tree.argument(call, 0, keyword);
    if (argument != kNone) return tree.kind(argument) == Kind::singleton ? kNone : argument;
  }
  return kNone;
}

// Whether the value is surely a buffer in memory or a standard stream, not a file.
bool is_stream(const Scan& scan, NodeId id) {
  if (scan.tree.kind(id) == Kind::integer) return is_one_of(scan.tree.text(id), "0 1 2");
  const NodeId definition = scan.model.bindings.definition(id);
  if (scan.tree.kind(definition) == Kind::assign) id = scan.tree.child(definition, 1);
  if (scan.tree.kind(definition) == Kind::as) id = scan.tree.child(definition, 0);
  const Kind kind = scan.tree.kind(id);
  return (kind == Kind::call || kind == Kind::attribute || kind == Kind::inherited) &&
         std::ranges::any_of(scan.flow.referents(id), [&](const Referent& referent) {
           const std::string_view name = scan.flow.name_of(referent);
           return name == kBufferClass || name.starts_with("sys.std");
         });
}

Effects effects_of_path(Scan& scan, NodeId call, Effect effect) {
  const NodeId argument = path_argument(scan.tree, call);
  if (argument == kNone || is_stream(scan, argument)) return {};
  const Strings paths = scan.model.constant_folder.strings(argument);
  if (!paths.known()) return {effect};
  Effects effects;
  for (const std::string_view path : paths.all) {
    const bool remote = is_one_of(path.substr(0, path.find("://")), "ftp gs http https s3") &&
                        path.find("://") != std::string_view::npos;
    if (path != ":memory:") effects.push_back(remote ? Effect::network : effect);
  }
  return effects;
}

Effects effects_of_mode(Scan& scan, NodeId mode) {
  if (mode == kNone) return {Effect::file_read};
  const Strings modes = scan.model.constant_folder.strings(mode);
  if (!modes.known()) return {Effect::file_read, Effect::file_write};
  Effects effects;
  for (std::string_view letters : modes.all) {
    letters = letters.substr(0, letters.find_first_of(":|"));  // tarfile's "r:xz"
    const bool writes = letters.find_first_of("waxcn") != std::string_view::npos;
    const bool updates = letters.find('+') != std::string_view::npos;
    if (!writes || updates) effects.push_back(Effect::file_read);
    if (writes || updates) effects.push_back(Effect::file_write);
  }
  return effects;
}

// The flags are like `os.O_WRONLY | os.O_CREAT`.
Effects effects_of_flags(const Tree& tree, NodeId flags) {
  if (flags != kNone && tree.text(flags) == "O_RDONLY") return {Effect::file_read};
  while (tree.kind(flags) == Kind::binary && tree.text(flags) == "|") {
    if (tree.text(tree.child(flags, 1)) == "O_WRONLY") return {Effect::file_write};
    flags = tree.child(flags, 0);
  }
  if (flags != kNone && tree.text(flags) == "O_WRONLY") return {Effect::file_write};
  return {Effect::file_read, Effect::file_write};
}

Effects effects_of_call(Scan& scan, NodeId call, EffectRule rule) {
  const Tree& tree = scan.tree;
  switch (rule.trigger) {
    case Trigger::path:
      return effects_of_path(scan, call, rule.effect);
    case Trigger::mode:
      if (is_stream(scan, tree.argument(call, 0, "file"))) return {};
      return effects_of_mode(scan, tree.argument(call, 1, "mode"));
    case Trigger::first_mode:
      return effects_of_mode(scan, tree.argument(call, 0, "mode"));
    case Trigger::flags:
      return effects_of_flags(tree, tree.argument(call, 1, "flags"));
    case Trigger::log_file:
      return tree.argument(call, 0, "filename") == kNone ? Effects() : Effects{rule.effect};
    case Trigger::unpickling: {
      const NodeId allowed = tree.argument(call, 2, "allow_pickle");
      return allowed == kNone || tree.text(allowed) == "False" ? Effects() : Effects{rule.effect};
    }
    default:
      return {rule.effect};
  }
}

Effects effects_of_use(Scan& scan, const Use& use, EffectRule rule) {
  if (rule.trigger == Trigger::touch) {
    return scan.tree.kind(use.node) == Kind::member ? Effects() : Effects{rule.effect};
  }
  if (use.kind == UseKind::called) return effects_of_call(scan, scan.tree.parent(use.node), rule);
  // A function that goes out of sight is probably called, with any arguments. An annotation only
  // names a class.
  if (use.kind != UseKind::escaped || scan.model.scopes.place(use.node).in_annotation) return {};
  if (rule.trigger == Trigger::log_file || rule.trigger == Trigger::unpickling) return {};
  if (rule.trigger >= Trigger::mode) return {Effect::file_read, Effect::file_write};
  return {rule.effect};
}

void add_effects(Scan& scan, NodeId at, std::string_view via, Effects effects) {
  std::ranges::sort(effects);
  effects.erase(std::unique(effects.begin(), effects.end()), effects.end());
  for (const Effect effect : effects) {
    scan.add(at, {.kind = FactKind::effect, .via = via, .effect = effect});
  }
}

void find_distinctive_methods(Scan& scan) {
  std::unordered_set<std::string_view> libraries;
  for (const TextId name : scan.model.inherited.libraries)
    libraries.insert(scan.tree.text_of(name));
  for (const Fact& fact : scan.facts.all()) {
    if (fact.kind == FactKind::import) libraries.insert(first_part(fact.name));
  }
  if (std::ranges::none_of(libraries, has_methods_with_effects)) return;
  for (const NodeId id : scan.tree.all_of_kind(Kind::attribute)) {
    if (!scan.model.is_called(id)) continue;
    const MethodRule* method = effect_of_method(scan.tree.text(id));
    if (method == nullptr) continue;
    const bool known = std::ranges::any_of(scan.flow.referents(id), [&](const Referent& referent) {
      return !effects_of(scan.flow.name_of(referent)).empty();
    });
    const bool imported = std::ranges::any_of(
        split(method->libraries), [&](std::string_view name) { return libraries.contains(name); });
    if (known || !imported) continue;
    add_effects(scan, id, scan.tree.text(id),
                effects_of_call(scan, scan.tree.parent(id), method->rule));
  }
}

}  // namespace

void find_effects(Scan& scan) {
  for (const Use& use : scan.flow.uses()) {
    if (use.referent.shape != Shape::named) continue;
    const std::string_view name = scan.flow.name_of(use.referent);
    for (const EffectRule rule : effects_of(name)) {
      add_effects(scan, use.node, display_name(name), effects_of_use(scan, use, rule));
    }
  }
  find_distinctive_methods(scan);
}

}  // namespace importgate::python
