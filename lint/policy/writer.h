// Writes policies, and the answers of the `policy` commands, as TOML or JSON.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analyzer/policy/document.h"
#include "analyzer/policy/settings.h"

namespace importgate::lint {

Value text_value(std::string_view text);
Value text_or_null(std::string_view text);
Value flag_value(bool flag);
Value number_value(std::size_t number);
Value list_value(std::vector<Value> items);
Value texts_value(const std::vector<std::string>& texts);
Value table_value(std::vector<std::pair<std::string, Value>> members);

// In double quotes, as JSON, TOML and JavaScript all read it.
std::string string_literal(std::string_view text);
std::string write_json(const Value& root);
// For a policy's shape: lists of tables only at the top level.
std::string write_toml(const Value& root);

enum class Defaults { written, taken_from_lint };
// The entries of all layers go into one pair of lists.
Value document_of(const Settings& settings, Defaults defaults);

}  // namespace importgate::lint
