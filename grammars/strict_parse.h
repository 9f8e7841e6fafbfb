// Parsing without tree-sitter's error recovery, whose time can grow with the square of the input.
#pragma once

#include <tree_sitter/api.h>

#ifdef __cplusplus
extern "C" {
#endif

// Gives a tree that has no error in it, or null. `accepted_bytes` becomes the end of the last token
// that fitted the grammar. Unless it is null, `tokens_left` counts down, and at 0 the parse fails.
TSTree* importgate_parse_strictly(const TSLanguage* language, TSInput input,
                                  uint32_t* accepted_bytes, size_t* tokens_left);

#ifdef __cplusplus
}
#endif
