// The pinned tree-sitter runtime, and one function that needs its internals: the public progress
// callback runs only now and then, and misses every error that the parser has recovered from.
#include "strict_parse.h"

#include "lib.c"

typedef struct {
  TSParser* parser;
  uint32_t accepted_bytes;
  size_t* tokens_left;
} Progress;

static bool has_failed(TSParseState* state) {
  Progress* progress = state->payload;
  TSParser* parser = progress->parser;
  if (parser->finished_tree.ptr && ts_subtree_error_cost(parser->finished_tree) == 0) return false;

  // Have the very next step call back too.
  parser->operation_count = OP_COUNT_PER_PARSER_TIMEOUT_CHECK;
  bool failed = true;
  for (StackVersion version = 0; version < ts_stack_version_count(parser->stack); version++) {
    if (ts_stack_error_cost(parser->stack, version) > 0) continue;
    failed = false;
    const uint32_t reached = ts_stack_position(parser->stack, version).bytes;
    if (reached <= progress->accepted_bytes) continue;
    progress->accepted_bytes = reached;
    if (progress->tokens_left && --*progress->tokens_left == 0) return true;
  }
  return failed;
}

typedef struct {
  TSParser* parser;
  TSInput input;
} Reader;

// The first read comes after the parser has reset its count of steps, and before the first step.
static const char* read_and_arm(void* payload, uint32_t offset, TSPoint point, uint32_t* size) {
  Reader* reader = payload;
  reader->parser->operation_count = OP_COUNT_PER_PARSER_TIMEOUT_CHECK;
  return reader->input.read(reader->input.payload, offset, point, size);
}

TSTree* importgate_parse_strictly(const TSLanguage* language, TSInput input,
                                  uint32_t* accepted_bytes, size_t* tokens_left) {
  TSParser* parser = ts_parser_new();
  ts_parser_set_language(parser, language);
  Progress progress = {parser, 0, tokens_left};
  Reader reader = {parser, input};
  TSTree* tree = ts_parser_parse_with_options(
      parser, NULL, (TSInput){&reader, read_and_arm, input.encoding, input.decode},
      (TSParseOptions){&progress, has_failed});
  ts_parser_delete(parser);
  *accepted_bytes = progress.accepted_bytes;
  if (tree && ts_node_has_error(ts_tree_root_node(tree))) {
    ts_tree_delete(tree);
    return NULL;
  }
  return tree;
}
