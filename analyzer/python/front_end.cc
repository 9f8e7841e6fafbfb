#include "analyzer/python/front_end.h"

#include "analyzer/python/facts/program.h"
#include "analyzer/python/notebook/marimo.h"
#include "analyzer/python/syntax/parser.h"
#include "analyzer/python/tree/lower.h"

namespace importgate::python {

FoundFacts find_facts(const SourceText& saved, std::string_view /*path*/,
                      const CheckContext& context) {
  // Only a trusted author is believed that marimo will run the file.
  std::optional<SourceText> cells;
  if (context.purpose == Purpose::lint) {
    if (auto script = notebook::marimo_cells_as_script(saved.text()))
      cells.emplace(std::move(*script));
  }
  const SourceText& source = cells ? *cells : saved;
  const auto parsed = parse_python(source);
  if (const auto* error = std::get_if<SourceError>(&parsed)) return *error;
  const auto& syntax = std::get<ParseTree>(parsed);
  Tree tree;
  tree.reserve(syntax.nodes.size() * 2 / 3);
  const NodeId root = lower(syntax, source.text(), 0, tree);
  tree[root].span.end = static_cast<std::uint32_t>(source.text().size());
  Facts facts;
  scan_script(
      tree, context.package,
      {.enclosing_package = context.enclosing_package, .finds_requests = context.finds_requests},
      text_allowance(source.text().size()), [&](Scan& scan) { facts = std::move(scan.facts); });
  return facts;
}

}  // namespace importgate::python
