// Cells in another language, as notebooks other than Jupyter's mark them.
#pragma once

#include <string>
#include <string_view>

#include "analyzer/python/notebook/translator.h"

namespace importgate::notebook {

// Also "Python", "python3" and "ipython".
bool names_python(std::string word);

// As Translator::translate, for a cell that Databricks's `%sql` and its kin, or `language`, may
// mark. Jupyter heeds neither mark, so what is valid Python is scanned all the same.
Translation translate_marked(Translator& translator, std::string_view cell,
                             std::string_view language);

}  // namespace importgate::notebook
