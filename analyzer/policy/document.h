// A TOML or JSON file as one kind of tree, each value with its line.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace importgate {

inline constexpr std::size_t kDeepestDocument = 32;

struct Value {
  enum class Type { table, list, string, boolean, integer, decimal, null, date };

  Type type = Type::null;
  std::size_t line = 1;
  std::string key;           // of a table's member
  std::string text;          // of a string, boolean or integer
  std::vector<Value> items;  // of a table or list
};

// Null if the table has no such key.
inline const Value* member(const Value& table, std::string_view key) {
  for (const Value& item : table.items) {
    if (item.key == key) return &item;
  }
  return nullptr;
}

// Throws a PolicyError.
[[noreturn]] void fail_at(std::string_view file, std::size_t line, std::string_view cause);

// UTF-8 with '\n' line ends, from UTF-8, or from UTF-16 with a byte order mark.
std::string decode_policy_text(std::string_view bytes, std::string_view file);

// With `last_wins`, as other tools read their JSON, a table's members come from last to first.
enum class RepeatedKeys { rejected, last_wins };

// Lenient JSON may have comments and trailing commas.
enum class JsonSyntax { lenient, strict };

// These reject a key that comes twice, and nesting past kDeepestDocument.
Value parse_json_document(std::string_view text, std::string_view file,
                          RepeatedKeys repeated = RepeatedKeys::rejected,
                          JsonSyntax syntax = JsonSyntax::lenient);
Value parse_toml_document(std::string_view text, std::string_view file);
// The [tool.importgate] table of a pyproject.toml.
std::optional<Value> parse_pyproject_document(std::string_view text, std::string_view file);

}  // namespace importgate
