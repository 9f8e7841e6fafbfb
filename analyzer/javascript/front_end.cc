#include "analyzer/javascript/front_end.h"

#include <fmt/format.h>

#include <map>
#include <tuple>

#include "analyzer/javascript/flow.h"
#include "analyzer/javascript/specifiers.h"
#include "analyzer/javascript/strip_types.h"
#include "analyzer/source/decoding.h"
#include "analyzer/source/syntax_fault.h"
#include "analyzer/words.h"

namespace importgate::javascript {
namespace {

// Adds each text that the script is known to run to its tree, once.
class TextAdder {
 public:
  TextAdder(Tree& tree, std::size_t script_bytes)
      : tree_(tree), bytes_left_(std::min(kMaxEvalBytes, text_allowance(script_bytes))) {}

  void add_all(Findings& findings) {
    for (const EvalText& text : findings.texts) {
      const auto [entry, is_new] = outcomes_.try_emplace({text.call, text.setting, text.text});
      if (is_new) entry->second = add(text);
      const bool is_scanned = entry->second == Spelling::literal;
      findings.has_unknown_eval |= !is_scanned && text.setting == Setting::direct_eval;
      if (text.via.empty()) continue;
      findings.facts.add({.kind = FactKind::exec,
                          .span = tree_[text.call].span,
                          .via = text.via,
                          .spelling = entry->second,
                          .provenance = text.provenance});
    }
  }

 private:
  Spelling add(const EvalText& text) {
    const std::uint32_t depth = tree_.unit_of(text.call).depth + 1;
    if (depth > kMaxEvalDepth || outcomes_.size() > kMaxEvalTexts ||
        text.text.size() > bytes_left_) {
      return Spelling::unknown;
    }
    bytes_left_ -= text.text.size();
    try {
      tree_.append(with_unix_line_ends(text.text),
                   {.setting = text.setting,
                    .call = text.call,
                    .depth = depth,
                    .provenance = text.provenance | Provenance{.executed_text = true}});
    } catch (const SyntaxFault&) {
      return Spelling::broken;
    }
    return Spelling::literal;
  }

  Tree& tree_;
  std::map<std::tuple<NodeId, Setting, std::string>, Spelling> outcomes_;
  std::size_t bytes_left_;
};

void add_type_imports(const std::vector<TypeImport>& imports, const CheckContext& context,
                      Facts& facts) {
  const Provenance provenance{.type_checking = true};
  for (const TypeImport& import : imports) {
    if (import.specifier.size() > kMaxNameBytes) {
      throw TooComplex(import.span,
                       fmt::format("an imported name is longer than {} bytes", kMaxNameBytes));
    }
    for (const Target& target : resolve_specifier(import.specifier, context)) {
      // A run needs no file that only a type checker would read.
      if (context.purpose == Purpose::run && target.origin != Origin::named) continue;
      if (import.is_whole) {
        facts.add({.span = import.span,
                   .name = target.name,
                   .origin = target.origin,
                   .provenance = provenance,
                   .aliases = target.aliases});
      }
      if (target.name.starts_with('.')) continue;
      for (const auto& [span, member] : import.members) {
        facts.add({.kind = FactKind::mention,
                   .span = span,
                   .name = fmt::format("{}/{}", target.name, member),
                   .provenance = provenance});
      }
    }
  }
}

// `is_module` says that Node will take the text for an ES module, whatever it holds.
Facts scan_script(std::string_view text, Dialect dialect, bool is_module,
                  const CheckContext& context) {
  // Text that is run changes what names mean, and is itself found by what names mean. It only ever
  // grows, so the flow is followed again until it does not; nearly every script takes one round.
  constexpr std::size_t kMaxRounds = kMaxEvalDepth + 4;
  Tree tree;
  tree.append(text, {.is_module = is_module}, dialect);
  TextAdder adder(tree, text.size());
  bool has_unknown_eval = false;
  for (std::size_t round = 0; round < kMaxRounds; ++round) {
    const NodeId size_before = tree.size();
    Findings findings = Flow(tree, context, has_unknown_eval).run();
    adder.add_all(findings);
    if (tree.size() == size_before && (has_unknown_eval || !findings.has_unknown_eval)) {
      add_type_imports(tree.type_imports, context, findings.facts);
      return std::move(findings.facts);
    }
    has_unknown_eval |= findings.has_unknown_eval;
  }
  throw TooComplex(
      {}, fmt::format("text that is run yields more such text, over {} times", kMaxRounds));
}

// What is scanned is the JavaScript that Node will get, by Node's own rules.
Facts scan_without_types(std::string_view text, bool is_module, const CheckContext& context) {
  const Stripped stripped = strip_types(text);
  const auto original_of = [&](Span span) {
    return Span{stripped.original_of(span.begin), stripped.original_of(span.end)};
  };
  try {
    Facts facts = scan_script(stripped.text, Dialect::node, is_module, context);
    facts.move_spans(original_of);
    add_type_imports(stripped.imports, context, facts);
    return facts;
  } catch (SyntaxFault& fault) {
    fault.begin = stripped.original_of(fault.begin);
    fault.end = stripped.original_of(fault.end);
    throw;
  } catch (TooComplex& error) {
    error.span = original_of(error.span);
    throw;
  }
}

// Projects keep JSX, decorators and Flow's types in .js files, for a bundler to translate.
Facts scan_for_bundler(std::string_view text, bool is_module, const CheckContext& context) try {
  return scan_script(text, Dialect::node, is_module, context);
} catch (const SyntaxFault& fault) {
  const Dialect dialect = dialect_for_bundler(text);
  const std::string_view rest = text.substr(fault.begin);
  const bool may_be_jsx =
      (rest.starts_with('<') && !rest.starts_with("<!--")) || rest.starts_with('@');
  if (fault.cause != SourceError::Cause::syntax || (dialect == Dialect::jsx && !may_be_jsx)) throw;
  return scan_script(text, dialect, is_module, context);
}

}  // namespace

std::string typescript_file_bytes(const SourceText& source) try {
  return strip_types(source.text()).text;
} catch (const SyntaxFault&) {
  // Only a policy that refuses nothing passes such text. Node then shows the fault.
  return source.text();
}

FoundFacts find_facts(const SourceText& source, std::string_view path,
                      const CheckContext& context) try {
  const std::string& text = source.text();
  const std::string extension = extension_of(path);
  const bool is_module = is_one_of(extension, ".mjs .mts");
  const bool has_types = is_one_of(extension, ".ts .mts .cts");
  if (context.purpose == Purpose::run && !is_one_of(extension, ".jsx .tsx")) {
    return has_types ? scan_without_types(text, is_module, context)
                     : scan_script(text, Dialect::node, is_module, context);
  }
  if (has_types) return scan_script(text, Dialect::typescript, is_module, context);
  if (extension == ".tsx") return scan_script(text, Dialect::tsx, is_module, context);
  if (extension == ".jsx") return scan_script(text, dialect_for_bundler(text), is_module, context);
  return scan_for_bundler(text, is_module, context);
} catch (const SyntaxFault& fault) {
  return SourceError{fault.cause, source.position_of(fault.begin), source.position_of(fault.end),
                     fault.what()};
}

}  // namespace importgate::javascript
