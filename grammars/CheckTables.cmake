# Reads facts from the Python grammar's sources for check_tables.cc, which is only compiled. Nothing
# is run, so a cross build is checked too.
function(importgate_check_tables source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
    ${source}/parser.c ${source}/scanner.c)
  file(READ ${source}/parser.c parser)
  file(READ ${source}/scanner.c scanner)
  file(READ ${source}/tree_sitter/parser.h macros)

  foreach(name LANGUAGE_VERSION STATE_COUNT SYMBOL_COUNT)
    string(REGEX MATCH "#define ${name} ([0-9]+)" found "${parser}")
    list(APPEND facts GRAMMAR_${name}=${CMAKE_MATCH_1})
  endforeach()

  string(REGEX MATCHALL "lex_state = [0-9]+" states "${parser}")
  list(REMOVE_DUPLICATES states)
  list(TRANSFORM states REPLACE "[^0-9]" "")
  list(SORT states COMPARE NATURAL)
  list(GET states -1 last_state)

  string(REGEX MATCHALL "\\(TSStateId\\)\\(-1\\)" without_lexer "${parser}")
  list(LENGTH without_lexer without_lexer)

  string(REGEX MATCHALL "lexer->[a-z_]+\\(" calls "${parser}${scanner}${macros}")
  list(FILTER calls EXCLUDE REGEX "->(advance|mark_end|eof)\\(")
  list(LENGTH calls other_calls)

  string(REGEX MATCHALL " sym_[a-z_]+ = [0-9]" rules "${parser}")
  list(TRANSFORM rules REPLACE "^ sym_([a-z_]+) .*" "\\1")
  list(JOIN rules " " rules)

  string(FIND "${parser}" "bool ts_lex_keywords(" start)
  string(SUBSTRING "${parser}" ${start} -1 keyword_lexer)
  string(REGEX MATCHALL "ACCEPT_TOKEN\\([a-z_]+" keywords "${keyword_lexer}")
  list(TRANSFORM keywords REPLACE "^ACCEPT_TOKEN\\((anon_sym_)?" "")
  list(TRANSFORM keywords REPLACE "^sym_none$" None)
  list(TRANSFORM keywords REPLACE "^sym_true$" True)
  list(TRANSFORM keywords REPLACE "^sym_false$" False)
  list(JOIN keywords " " keywords)

  add_library(grammar_tables_check OBJECT check_tables.cc)
  target_compile_features(grammar_tables_check PRIVATE cxx_std_20)
  target_include_directories(grammar_tables_check PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/..)
  target_compile_definitions(grammar_tables_check PRIVATE ${facts}
    GRAMMAR_LAST_LEX_STATE=${last_state} GRAMMAR_STATES_WITHOUT_LEXER=${without_lexer}
    GRAMMAR_OTHER_LEXER_CALLS=${other_calls} "GRAMMAR_RULES=\"${rules}\""
    "GRAMMAR_KEYWORDS=\"${keywords}\"")
  add_dependencies(tree_sitter_python grammar_tables_check)
endfunction()
