#include "analyzer/python/facts/program.h"

#include <fmt/format.h>

#include <map>
#include <variant>

#include "analyzer/python/limits.h"
#include "analyzer/python/syntax/decoding.h"
#include "analyzer/python/syntax/parser.h"
#include "analyzer/python/tree/lower.h"

namespace importgate::python {
namespace {

// exec decodes bytes as it would a file. A str is decoded already, so a coding line in it is only
// a comment; two blank lines in front hide that comment from the decoder.
std::variant<SourceText, SourceError> decode_text(const ExecText& text) {
  if (text.is_bytes) return decode_python(text.text);
  const std::size_t start = text.via == "eval" ? text.text.find_first_not_of(" \t") : 0;
  return decode_python("\n\n" + text.text.substr(std::min(start, text.text.size())));
}

// The script, with each text that it is known to run as a further unit of the same tree.
class Program {
 public:
  Program(Tree& script, std::size_t text_bytes)
      : tree_(script), bytes_left_(std::min(kMaxExecBytes, text_bytes)) {
    const NodeId root = script.size() - 1;
    close({.root = root}, script[root].span.end);
  }

  // Says whether the tree grew. Text that cannot be scanned becomes a fact.
  bool add_texts(Scan& scan) {
    const NodeId size_before = tree_.size();
    for (const ExecText& text : scan.texts) {
      const auto [entry, is_new] = outcomes_.try_emplace({text.call, text.text});
      if (is_new) entry->second = add_text(text);
      if (entry->second == Spelling::broken && text.may_be_prose) continue;
      if (entry->second == Spelling::literal || tree_.size() != size_before) continue;
      scan.add(text.call, {.kind = FactKind::exec,
                           .via = text.via,
                           .spelling = entry->second,
                           .provenance = text.provenance});
    }
    return tree_.size() != size_before;
  }

 private:
  Spelling add_text(const ExecText& text) {
    const std::uint32_t depth = tree_.unit_of(text.call).depth + 1;
    if (depth > kMaxExecDepth || tree_.units().size() > kMaxExecTexts ||
        text.text.size() > bytes_left_) {
      return Spelling::unknown;
    }
    bytes_left_ -= text.text.size();
    const auto decoded = decode_text(text);
    const auto* source = std::get_if<SourceText>(&decoded);
    if (source == nullptr) return Spelling::broken;
    const auto parsed = parse_python(*source);
    const auto* syntax = std::get_if<ParseTree>(&parsed);
    if (syntax == nullptr) return Spelling::broken;
    Unit unit{.first = tree_.size(), .call = text.call, .names = text.names, .depth = depth};
    unit.root = lower(*syntax, source->text(), next_offset_, tree_);
    close(unit, next_offset_ + static_cast<std::uint32_t>(source->text().size()));
    return Spelling::literal;
  }

  void close(Unit unit, std::uint32_t text_end) {
    tree_.add_unit(unit);
    // No inner block ends where the root does, even on the last line.
    tree_[unit.root].span.end = text_end + 1;
    next_offset_ = text_end + 2;
  }

  Tree& tree_;
  std::map<std::pair<NodeId, std::string>, Spelling> outcomes_;
  std::uint32_t next_offset_ = 0;
  std::size_t bytes_left_;
};

}  // namespace

void scan_script(Tree& script, std::string_view package, const Inherited& inherited,
                 std::size_t text_bytes, const std::function<void(Scan&)>& finish) {
  // Text that is run, and tampering, change what names mean, and are themselves found by what names
  // mean. Both only ever grow, so the model is built again until neither does; nearly every script
  // takes one round.
  constexpr std::size_t kMaxRounds = kMaxExecDepth + 8;
  Program program(script, text_bytes);
  Tampering lasting = inherited.tampering;
  Tampering passing;
  for (std::size_t round = 0; round < kMaxRounds; ++round) {
    Model model(script, package, lasting | passing, inherited);
    const Flow flow(model);
    Scan scan{.model = model, .flow = flow, .tampering = lasting, .passing = passing};
    find_imports(scan);
    find_reach(scan);
    find_member_routes(scan);
    find_introspection(scan);
    find_exec(scan);
    find_effects(scan);
    const bool grew = program.add_texts(scan);
    if (!grew && (scan.tampering | scan.passing) == model.tampering) {
      // Last, so that folding URLs takes nothing from the budget of the other rules.
      if (inherited.finds_requests) find_requests(scan);
      finish(scan);
      return;
    }
    lasting = scan.tampering;
    passing = scan.passing;
  }
  throw TooComplex(
      {}, fmt::format("text that is run yields more such text, over {} times", kMaxRounds));
}

}  // namespace importgate::python
