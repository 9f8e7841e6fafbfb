// A notebook's JSON, without its outputs.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "analyzer/source/source_text.h"

namespace importgate::notebook {

inline constexpr std::size_t kMaxCells = 10'000;

struct Document {
  // The kernel's language, as the metadata spells it; may be empty.
  std::string language;
  std::string kernel;
  // Valid UTF-8 with '\n' line ends; empty unless the cell is code.
  std::vector<std::string> cells;
  // For each cell, as its own metadata spells it; most are empty.
  std::vector<std::string> cell_languages;
};

// Reads nbformat 3 and 4.
std::variant<Document, SourceError> read_document(std::string_view bytes);

}  // namespace importgate::notebook
