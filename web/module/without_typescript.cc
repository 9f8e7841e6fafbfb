// Takes the place of TypeScript's two grammars, which are larger than all the rest of the page.
#include <tree_sitter/api.h>

extern "C" const TSLanguage* tree_sitter_typescript() {
  return nullptr;
}

extern "C" const TSLanguage* tree_sitter_tsx() {
  return nullptr;
}
