if(NOT EMSCRIPTEN)
  # Never built: it puts the binding among the commands that clang-tidy reads.
  add_library(web_binding OBJECT EXCLUDE_FROM_ALL binding.cc without_typescript.cc)
  target_link_libraries(web_binding PRIVATE importgate_analyzer)
  return()
endif()

add_library(web_binding OBJECT binding.cc)
target_link_libraries(web_binding PUBLIC importgate_analyzer)
add_executable(web_module without_typescript.cc)
target_link_libraries(web_module PRIVATE web_binding)
set_target_properties(web_module PROPERTIES OUTPUT_NAME importgate SUFFIX .wasm)
# For the npm package.
add_executable(node_module $<TARGET_OBJECTS:web_binding>)
target_link_libraries(node_module PRIVATE web_binding tree_sitter_typescript tree_sitter_tsx)
set_target_properties(node_module PROPERTIES SUFFIX .wasm)
# With no JavaScript of Emscripten's: importgate.js is all that a module needs.
target_link_options(web_binding INTERFACE
  -fwasm-exceptions --no-entry -sSTANDALONE_WASM -sSTRICT
  -sEXPORTED_FUNCTIONS=_importgate_reserve,_importgate_check
  -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB
  # Above -O1, Emscripten runs wasm-opt with flags that conda-forge's older Binaryen lacks.
  -O1 -Wl,--compress-relocations
  # As much as a native thread has. It lies below the data, so an overflow traps.
  -sSTACK_SIZE=8MB -Wl,--stack-first)

# The module has no sessions and reads no notebooks but marimo's, which are Python files.
get_target_property(files importgate_analyzer SOURCES)
list(FILTER files EXCLUDE REGEX "/analyzer/python/(cells|notebook)/")
list(APPEND files ${PROJECT_SOURCE_DIR}/analyzer/python/notebook/marimo.cc)
set_target_properties(importgate_analyzer PROPERTIES SOURCES "${files}")

# Reading these takes most of the compiler's time.
target_precompile_headers(importgate_analyzer PRIVATE <algorithm> <deque> <functional> <map>
  <memory> <optional> <ranges> <set> <span> <string> <unordered_map> <unordered_set> <variant>
  <vector> <fmt/format.h>)

# These ask that their licences travel with the module.
set(modules ${PROJECT_SOURCE_DIR}/grammars/node_modules)
set(notices
  tree-sitter ${modules}/tree-sitter/LICENSE
  tree-sitter-python ${modules}/tree-sitter-python/LICENSE
  tree-sitter-javascript ${modules}/tree-sitter-javascript/LICENSE
  tree-sitter-typescript ${modules}/tree-sitter-typescript/LICENSE
  ICU ${modules}/tree-sitter/vendor/tree-sitter/lib/src/unicode/LICENSE
  RE2 ${IMPORTGATE_RE2_SOURCE}/LICENSE
  utf8proc ${IMPORTGATE_UTF8PROC_SOURCE}/LICENSE.md
  fmt /usr/share/doc/libfmt-dev/copyright
  toml++ /usr/share/doc/libtomlplusplus-dev/copyright
  Emscripten ${EMSCRIPTEN_ROOT_PATH}/LICENSE
  musl ${EMSCRIPTEN_ROOT_PATH}/system/lib/libc/musl/COPYRIGHT)
set(licenses ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/importgate.licenses.txt)
file(READ ${PROJECT_SOURCE_DIR}/LICENSE text)
file(WRITE ${licenses} "importgate\n\n${text}")
while(notices)
  list(POP_FRONT notices name notice)
  if(EXISTS ${notice})
    file(READ ${notice} text)
    file(APPEND ${licenses} "\n\n${name}\n\n${text}")
  else()
    message(WARNING "Found no licence file for ${name}: add it before you pass this module on.")
  endif()
endwhile()
