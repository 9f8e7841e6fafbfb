set(modules ${CMAKE_CURRENT_SOURCE_DIR}/node_modules)
set(runtime ${modules}/tree-sitter/vendor/tree-sitter/lib)
if(NOT EXISTS ${grammars_fetched})
  message(STATUS "Fetching the pinned tree-sitter sources")
  execute_process(COMMAND ${IMPORTGATE_NPM} ci --ignore-scripts --no-audit --no-fund
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
endif()

# strict_parse.c includes the whole runtime.
add_library(tree_sitter STATIC strict_parse.c)
target_include_directories(tree_sitter SYSTEM PUBLIC ${runtime}/include PRIVATE ${runtime}/src)
target_compile_definitions(tree_sitter PRIVATE _POSIX_C_SOURCE=200112L _DEFAULT_SOURCE)

foreach(folder python javascript typescript/typescript typescript/tsx)
  cmake_path(GET folder FILENAME language)
  set(source ${modules}/tree-sitter-${folder}/src)
  add_library(tree_sitter_${language} STATIC ${source}/parser.c ${source}/scanner.c)
  target_include_directories(tree_sitter_${language} PRIVATE ${source})
  target_link_libraries(tree_sitter_${language} PUBLIC tree_sitter)
endforeach()
# For tree_sitter/parser.h, which describes the grammar's tables.
target_include_directories(tree_sitter_python SYSTEM INTERFACE ${modules}/tree-sitter-python/src)

include(CheckTables.cmake)
importgate_check_tables(${modules}/tree-sitter-python/src)
