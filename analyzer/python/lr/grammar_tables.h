// The parse tables that tree-sitter generated for Python, in the layout of tree_sitter/parser.h.
#pragma once

// In this order: the second leaves out what the first has declared.
// clang-format off
#include <tree_sitter/api.h>
#include <tree_sitter/parser.h>
// clang-format on

#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include "analyzer/python/lr/table_limits.h"

namespace importgate {

using GrammarActions = std::span<const TSParseActionEntry>;

inline constexpr TSStateId kStartState = 1;

// Safe to share between threads.
class GrammarTables {
 public:
  static GrammarTables& python();

  const TSLanguage& language() const { return language_; }

  // Reductions come first. A repetition's shift, which is never taken, is left out.
  GrammarActions actions(TSStateId state, TSSymbol token) {
    const TSParseActionEntry* entry = &language_.parse_actions[cell(state, token)];
    std::size_t count = entry->entry.count;
    const TSParseAction& last = entry[count].action;
    if (count > 0 && last.type == TSParseActionTypeShift && last.shift.repetition) --count;
    return {entry + 1, count};
  }

  TSStateId state_after(TSStateId state, TSSymbol rule) { return cell(state, rule); }
  bool is_reserved(TSStateId state, TSSymbol keyword) const;

 private:
  explicit GrammarTables(const TSLanguage& language) : language_(language) {}

  // Most states' rows are lists that must be searched, so what was found is remembered.
  std::uint16_t cell(TSStateId state, TSSymbol symbol) {
    std::atomic<std::uint16_t>& found = found_[(symbol * language_.state_count) + state];
    std::uint16_t known = found.load(std::memory_order_relaxed);
    if (known == 0) [[unlikely]] {
      known = search_row(state, symbol) + 1;
      found.store(known, std::memory_order_relaxed);
    }
    return known - 1;
  }
  std::uint16_t search_row(TSStateId state, TSSymbol symbol) const;

  TSLanguage language_;
  // Each cell plus 1, or 0. By symbol first, since a few symbols make most of a text. Static, so
  // that only the pages in use take memory.
  static inline std::array<std::atomic<std::uint16_t>, kMaxTableCells> found_{};
};

}  // namespace importgate
