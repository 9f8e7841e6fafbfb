// A marimo notebook is a Python file whose cells are saved as functions.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace importgate::notebook {

// The cells as the top-level code that marimo runs, with every token at its own offset. Nothing if
// the text is no such notebook.
std::optional<std::string> marimo_cells_as_script(std::string_view text);

}  // namespace importgate::notebook
