// Import statements, and calls that load code, run text or have effects.
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/javascript/flow.h"
#include "analyzer/javascript/specifiers.h"
#include "analyzer/words.h"

namespace importgate::javascript {

void Flow::add_stated_imports(NodeId statement, NodeId source) {
  if (tree_[source].text.size() > kMaxNameBytes) return;
  const Target target = resolve_specifier(tree_[source].text, context_).front();
  const auto add_member = [&](std::string_view member) {
    findings_.facts.add_import(
        {tree_[source].span, Import{.module = target.name,
                                    .member = std::string(member),
                                    .is_local = target.origin == Origin::local,
                                    .is_unconditional = tree_[statement].parent == 0}});
  };
  const std::size_t count_before = findings_.facts.imports().size();
  for (NodeId part = statement + 1; part < source; ++part) {
    if (tree_[part].kind == Kind::specifier) {
      add_member(tree_[tree_.first_child(part)].text);
    } else if (tree_[part].kind == Kind::identifier && tree_.parent(part).kind != Kind::specifier) {
      add_member({});
    }
  }
  if (findings_.facts.imports().size() == count_before) add_member({});
}

// A workspace's package is local, and a policy may still deny one of its exports by name.
void Flow::mention_members(NodeId statement, NodeId source) {
  if (!context_.resolve || tree_[source].text.starts_with('.')) return;
  for (NodeId part = statement + 1; part < source; ++part) {
    if (tree_[part].kind != Kind::specifier) continue;
    const std::string name =
        fmt::format("{}/{}", tree_[source].text, tree_[tree_.first_child(part)].text);
    add(part, {.kind = FactKind::mention, .name = name}, {});
  }
}

void Flow::seed_statement(NodeId id) {
  const NodeId source = tree_.child(id, Field::source);
  if (source == kNoNode) return;
  add_stated_imports(id, source);
  const Value module = import_specifier(source, tree_[source].text, Spelling::syntax, {kImport});
  if (module.name.empty()) return mention_members(id, source);
  // `export *` has no child but its source.
  if (tree_[id].kind == Kind::export_statement && source == tree_.first_child(id))
    release(source, module);
  for (NodeId part = id + 1; part < source; ++part) {
    const Kind parent = tree_.parent(part).kind;
    if (tree_[part].kind == Kind::specifier) {
      // What is exported again is stored in no variable, and so goes out of sight.
      select(module, selection_in(part));
    } else if (tree_[part].kind == Kind::namespace_export) {
      release(part, module);
    } else if (tree_[part].kind == Kind::identifier && parent != Kind::specifier &&
               parent != Kind::namespace_export) {
      send(part, Stage::stored, module);
    }
  }
}

void Flow::invoke(const Call& call, Value callee) {
  if (callee.is_promised) return;
  const NodeId function = tree_.child(call.node, Field::callee);
  if (callee.is_listed) add(function, {.kind = FactKind::use, .name = callee.name}, callee);
  note_effects(function, callee, call.argument(1));
  if (context_.finds_requests && makes_request(callee.name)) {
    requests_.push_back(
        {call.node, callee.name,
         tree_.unit_of(call.node).provenance | Provenance{.folded_name = callee.is_folded}});
  }
  switch (role_of(callee.name)) {
    case Role::importer:
      return import_by_call(call, callee);
    case Role::require_maker:
      return send(call.node, Stage::computed,
                  {.name = names_own_file(call.argument(0)) ? kRequire : kOtherRequire,
                   .is_folded = callee.is_folded});
    case Role::evaluator:
      return evaluate(call, callee);
    case Role::function_maker:
      return run_texts(call, function_texts(call), Setting::global, callee);
    case Role::worker:
      return start_worker(call, callee);
    case Role::guess:
      return invoke_guess(call, callee);
    case Role::holder:
      // `new Module()` has `_compile` and `load`.
      if (callee.name == "module") send(call.node, Stage::computed, {kOtherModule});
      return;
    default:
      return;
  }
}

void Flow::import_by_call(const Call& call, Value callee) {
  const NodeId argument = call.argument(0);
  if (argument == kNoNode) return;
  const Constants& specifiers = constant_folder_.fold(argument);
  if (!specifiers) {
    return add(argument, {.via = display_name(callee.name), .spelling = Spelling::unknown}, callee);
  }
  const Spelling spelling =
      constant_folder_.is_literal(argument) ? Spelling::literal : Spelling::folded;
  for (const Constant& specifier : *specifiers) {
    // `require` throws on anything but a string, where `import()` makes a string of it.
    if (specifier.type != Constant::Type::string && callee.name != kImport) continue;
    Value module = import_specifier(argument, specifier.text, spelling, callee);
    module.is_promised = callee.name == kImport;
    send(call.node, Stage::computed, module);
  }
}

Flow::Value Flow::import_specifier(NodeId id, std::string_view specifier, Spelling spelling,
                                   Value importer) {
  const std::string via = display_name(importer.name);
  const bool is_from_here = importer.name == kRequire || importer.name == kImport;
  const std::vector<Target> targets =
      specifier.size() > kMaxNameBytes
          ? std::vector<Target>(1)
          : resolve_specifier(specifier, context_, importer.name != kImport);
  // Only the first is followed.
  const Target& target = targets.front();
  if (target.name.empty() || (!is_from_here && !target.is_built_in)) {
    add(id, {.via = via, .spelling = Spelling::unknown}, importer);
    return {};
  }
  for (const Target& each : targets) {
    add(id,
        {.name = each.name,
         .via = via,
         .spelling = spelling,
         .origin = each.origin,
         .aliases = each.aliases},
        importer);
  }
  if (target.origin != Origin::named) return {};
  const Value module{.name = keep(target.name),
                     .is_listed = true,
                     .is_folded = importer.is_folded || spelling == Spelling::folded};
  // `lodash/fp.js` is another spelling of `lodash/fp`.
  if (module.name.ends_with(".js") && module.name.find('/') != std::string_view::npos) {
    add(id, {.kind = FactKind::mention, .name = module.name.substr(0, module.name.size() - 3)},
        module);
  }
  return module;
}

void Flow::evaluate(const Call& call, Value callee) {
  if (call.arguments.empty()) return;
  const Node& function = tree_[tree_.child(call.node, Field::callee)];
  const bool is_direct = callee.name == kEval && function.kind == Kind::identifier &&
                         function.text == "eval" &&
                         tree_.child(call.node, Field::optional_chain) == kNoNode;
  const Constants& texts = constant_folder_.fold(call.argument(0));
  findings_.has_unknown_eval |= is_direct && !texts;
  run_texts(call, texts, is_direct ? Setting::direct_eval : Setting::global, callee);
}

// The source that the language builds from the arguments of `Function`.
Constants Flow::function_texts(const Call& call) {
  const std::span<const NodeId> all = call.arguments;
  const auto text = [](std::string value) {
    return std::vector{Constant{.text = std::move(value)}};
  };
  const std::size_t parameters = all.empty() ? 0 : all.size() - 1;
  Constants source = constant_folder_.concatenate(
      text("(function ("), "", constant_folder_.join(all.first(parameters), ","));
  source = constant_folder_.concatenate(source, "\n) {\n",
                                        constant_folder_.join(all.subspan(parameters), ""));
  return constant_folder_.concatenate(source, "", text("\n})"));
}

void Flow::run_texts(const Call& call, const Constants& texts, Setting setting, Value callee) {
  const std::string via = display_name(callee.name);
  if (!texts)
    return add(call.node, {.kind = FactKind::exec, .via = via, .spelling = Spelling::unknown},
               callee);
  const Provenance provenance =
      tree_.unit_of(call.node).provenance | Provenance{.folded_name = callee.is_folded};
  for (const Constant& text : *texts) {
    spend_steps(call.node, 1 + text.text.size() / kBytesPerStep);
    findings_.texts.push_back({call.node, text.text, setting, via, provenance});
  }
}

// Ordinary code copies an object with `new a.constructor(b)`, and does not then call the copy.
void Flow::invoke_guess(const Call& call, Value callee) {
  if (callee.name == kMade) return run_texts(call, std::nullopt, Setting::global, callee);
  if (callee.name == kThis || call.arguments.empty()) return;
  if (callee.name == kConstructor && tree_[call.node].kind == Kind::call) {
    return run_texts(call, function_texts(call), Setting::global, callee);
  }
  send(call.node, Stage::computed, {kMade});
  const Constants texts = function_texts(call);
  if (texts) run_texts(call, texts, Setting::global, {});
}

void Flow::start_worker(const Call& call, Value callee) {
  const NodeId options = call.argument(1);
  bool is_text = false;
  // Other options, such as `execArgv`, can load more code.
  bool is_plain = options == kNoNode || tree_[options].kind == Kind::object;
  for (const NodeId entry : tree_.children(options)) {
    const bool is_pair = tree_[entry].kind == Kind::pair;
    const std::string_view key = tree_[is_pair ? entry + 1 : entry].text;
    const Node& value = tree_[tree_.child(entry, Field::value)];
    if (key == "eval" && value.kind == Kind::boolean && value.text == "true") {
      is_text = true;
    } else if (!is_one_of(key,
                          "argv name resourceLimits stderr stdin stdout transferList workerData")) {
      is_plain = false;
    }
  }
  const NodeId file = call.argument(0);
  if (is_plain && is_text)
    return run_texts(call, constant_folder_.fold(file), Setting::global, callee);
  if (is_plain && names_own_file(file)) return;
  const Call url{file, tree_.arguments_of(file)};
  const Node& path = tree_[url.argument(0)];
  if (is_plain && is_url(file) && names_own_file(url.argument(1)) && path.kind == Kind::string &&
      path.text.starts_with('.')) {
    import_specifier(url.argument(0), path.text, Spelling::literal, {kImport});
  } else {
    add(call.node, {.via = "Worker", .spelling = Spelling::unknown}, callee);
  }
}

bool Flow::is_url(NodeId id) const {
  return tree_[id].kind == Kind::construction &&
         scopes_.global_name(tree_.first_child(id)) == "URL";
}

// `__filename`, `import.meta.url` or a URL made of that, where the script cannot have changed it.
bool Flow::names_own_file(NodeId id) const {
  if (is_url(id) && tree_.arguments_of(id).size() == 1) id = tree_.arguments_of(id).front();
  if (may_rename_own_file_ || scopes_.scope_of(id == kNoNode ? 0 : id).in_with) return false;
  return scopes_.global_name(id) == "__filename" ||
         (is_one_of(tree_.property_of(id), "url filename") &&
          tree_[tree_.first_child(id)].kind == Kind::meta_property &&
          tree_[tree_.first_child(id)].text == "import");
}

bool Flow::renames_own_file(NodeId id) const {
  if (scopes_.global_name(id) == "__filename") return scopes_.access(id) != Access::read;
  if (tree_[id].kind != Kind::meta_property || tree_[id].text != "import") return false;
  return tree_.parent(id).kind != Kind::member || scopes_.access(tree_[id].parent) != Access::read;
}

void Flow::note_effects(NodeId id, Value value, NodeId flags) {
  std::vector<Effect> effects = effects_of_call(value.name);
  if (opens_file(value.name)) {
    const Constants& modes = constant_folder_.fold(flags);
    const auto may_have = [&](std::string_view letters) {
      return !modes || std::ranges::any_of(*modes, [&](const Constant& mode) {
        return mode.type != Constant::Type::string ||
               mode.text.find_first_of(letters) != std::string::npos;
      });
    };
    const bool has_default_mode =
        tree_.call_of(id) != kNoNode && (flags == kNoNode || tree_.is_function(flags));
    if (may_have("r+")) effects.push_back(Effect::file_read);
    if (may_have("wa+") && !has_default_mode) effects.push_back(Effect::file_write);
  }
  // Standard input is no file.
  const NodeId first = tree_.first_child(tree_.child(tree_.call_of(id), Field::arguments));
  if (tree_[first].kind == Kind::number && tree_[first].text == "0")
    std::erase(effects, Effect::file_read);
  for (const Effect effect : effects) {
    add(id, {.kind = FactKind::effect, .via = display_name(value.name), .effect = effect}, value);
  }
}

}  // namespace importgate::javascript
