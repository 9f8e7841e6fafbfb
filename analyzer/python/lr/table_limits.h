// What the LR parser assumes of the grammar's tables. grammars/check_tables.cc holds the grammar to
// these as it is built.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace importgate {

// The version of tree_sitter/parser.h whose layout GrammarTables reads.
inline constexpr std::uint32_t kTableLayout = 15;
// States times symbols, in GrammarTables' cache.
inline constexpr std::size_t kMaxTableCells = std::size_t{1} << 20;
// The states that the grammar's lexer may start in, for each of which GrammarLexer keeps answers.
inline constexpr std::size_t kLexStates = 64;

// The rules between which ConflictResolver chooses by name.
inline constexpr std::string_view kValueRules = "primary_expression list tuple";
inline constexpr std::string_view kTargetRules =
    "pattern list_pattern tuple_pattern list_splat_pattern";

}  // namespace importgate
