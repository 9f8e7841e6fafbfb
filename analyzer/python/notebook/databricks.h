// A notebook that Databricks, Fabric or Synapse has saved as a source file.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "analyzer/python/notebook/document.h"
#include "analyzer/report/report.h"

namespace importgate::notebook {

// What starts a comment in the file, such as "# " or "-- ". Empty if its first line is not the
// header of a notebook.
std::string_view comment_mark_of(std::string_view text);

// A cell in another language than the notebook's is saved with a comment's mark and `MAGIC` before
// each line.
class DatabricksSource {
 public:
  // `language` is the notebook's own.
  DatabricksSource(std::string_view text, std::string_view language);

  const Document& document() const { return document_; }
  // Turns places in cells into places in the file.
  void place_in_file(FileReport& report) const;

 private:
  Document document_;
  // For each cell, how many lines of the file come before it.
  std::vector<std::uint32_t> lines_before_;
  // For each line of the file, how many characters were taken from its start.
  std::vector<std::uint32_t> margins_;
};

}  // namespace importgate::notebook
