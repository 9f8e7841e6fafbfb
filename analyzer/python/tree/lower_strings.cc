#include <algorithm>
#include <array>

#include "analyzer/python/syntax/tokens.h"
#include "analyzer/python/syntax/words.h"
#include "analyzer/python/tree/node_builder.h"

namespace importgate::python {
namespace {

NodeId make_text(NodeBuilder& b, Span content, StringPrefix prefix) {
  const std::string_view written = b.source(content);
  if (!prefix.bytes && !prefix.formatted && !prefix.is_template &&
      written.find('\\') == std::string_view::npos) {
    return b.tree.add(Kind::string, b.span, {}, b.tree.intern(written));
  }
  const auto value = python_string_value(written, prefix);
  if (!value) return b.tree.add(Kind::other, b.span);
  return b.tree.add(prefix.bytes ? Kind::bytes : Kind::string, b.span, {}, b.tree.intern(*value));
}

// The text is taken from between the fields: the grammar's own content nodes can leave some out.
NodeId build_string(NodeBuilder& b) {
  const StringPrefix prefix = python_string_prefix(b.source(b.span));
  const std::string_view written = b.source(b.span);
  const auto quote = static_cast<std::size_t>(
      std::ranges::find_if_not(written, is_ascii_alphanumeric) - written.begin());
  const bool triple = written.substr(quote, 3) == "'''" || written.substr(quote, 3) == R"(""")";
  const std::uint32_t quote_size = triple ? 3 : 1;
  if (written.size() < quote + quote_size + quote_size) return b.make(Kind::other);

  std::uint32_t next = b.span.begin + static_cast<std::uint32_t>(quote) + quote_size;
  const std::uint32_t end = b.span.end - quote_size;
  if (b.nodes.empty() && !prefix.is_template) return make_text(b, {next, end}, prefix);

  b.nodes.clear();
  for (const Part& part : b.parts) {
    if (part.node == kNone) continue;
    if (next < part.span.begin) b.nodes.push_back(make_text(b, {next, part.span.begin}, prefix));
    b.nodes.push_back(part.node);
    next = part.span.end;
  }
  if (next < end) b.nodes.push_back(make_text(b, {next, end}, prefix));
  // A template keeps the values of its fields, so it is no string.
  return b.make(prefix.is_template ? Kind::other : Kind::joined);
}

NodeId build_concatenation(NodeBuilder& b) {
  const Kind kind = b.tree.kind(b.nodes.front());
  const bool plain =
      std::ranges::all_of(b.nodes, [&](NodeId id) { return b.tree.kind(id) == kind; });
  if (!plain || (kind != Kind::string && kind != Kind::bytes)) return b.make(Kind::joined);
  std::string value;
  for (const NodeId piece : b.nodes) {
    value += b.tree.text(piece);
    b.take_text(piece);
  }
  return b.make(kind, {}, b.tree.intern(value));
}

NodeId build_field(NodeBuilder& b) {
  // Longer formats are never folded, and keeping nested ones whole would not be linear.
  constexpr std::size_t kLongestFormat = 16;
  const std::string_view format = b.source({b.parts[2].span.begin, b.parts.back().span.begin});
  return b.make(Kind::field, b.tree.intern(format.substr(0, kLongestFormat)));
}

constexpr auto kRules = std::to_array<NamedRule>({
    {"string", build_string},
    {"concatenated_string", build_concatenation},
    {"interpolation", build_field},
    {"format_expression", build_field},
});

}  // namespace

std::span<const NamedRule> string_rules() {
  return kRules;
}

}  // namespace importgate::python
