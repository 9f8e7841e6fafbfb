// Scans a Jupyter notebook, a cell at a time. See docs/reference/notebooks.md.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "analyzer/check.h"

namespace importgate {

// With its outputs, which are read but not kept. Its code may have kMaxSourceBytes in all.
inline constexpr std::size_t kMaxNotebookBytes = std::size_t{256} << 20;

// By the extension .ipynb, in either case.
bool is_notebook_path(std::string_view path);

// The report has `cells` in place of `text`. A fault of the file as a whole is in cell 0, and its
// position is in the JSON.
FileReport check_notebook(std::string path, std::string_view bytes, const Policy& policy,
                          const CheckContext& context);

// For a notebook that Databricks, Fabric or Synapse has saved as a .py, .sql, .scala or .r file.
// Its report is like a script's.
bool is_databricks_source(std::string_view bytes);
FileReport check_databricks_source(std::string path, std::string_view bytes, const Policy& policy,
                                   const CheckContext& context);

}  // namespace importgate
