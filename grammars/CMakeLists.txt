set(modules ${CMAKE_CURRENT_SOURCE_DIR}/node_modules)
set(runtime ${modules}/tree-sitter/vendor/tree-sitter/lib)
if(NOT EXISTS ${runtime})
  message(FATAL_ERROR "The tree-sitter sources are missing: run `make setup`.")
endif()

# strict_parse.c includes the whole runtime.
add_library(tree_sitter STATIC strict_parse.c)
target_include_directories(tree_sitter SYSTEM PUBLIC ${runtime}/include PRIVATE ${runtime}/src)
target_compile_definitions(tree_sitter PRIVATE _POSIX_C_SOURCE=200112L _DEFAULT_SOURCE)

add_library(tree_sitter_python STATIC
  ${modules}/tree-sitter-python/src/parser.c ${modules}/tree-sitter-python/src/scanner.c)
target_include_directories(tree_sitter_python PRIVATE ${modules}/tree-sitter-python/src)
target_link_libraries(tree_sitter_python PUBLIC tree_sitter)
