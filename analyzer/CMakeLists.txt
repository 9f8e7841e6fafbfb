file(GLOB_RECURSE analyzer_files CONFIGURE_DEPENDS *.cc)
add_library(importgate_analyzer STATIC ${analyzer_files})
target_link_libraries(importgate_analyzer
  PUBLIC importgate_options tree_sitter boost_json fmt::fmt
  PRIVATE tree_sitter_python tree_sitter_javascript PkgConfig::re2 PkgConfig::utf8proc
          tomlplusplus::tomlplusplus)
# Each WebAssembly module chooses for itself.
if(NOT EMSCRIPTEN)
  target_link_libraries(importgate_analyzer PRIVATE tree_sitter_typescript tree_sitter_tsx)
endif()
if(WIN32)
  target_link_libraries(importgate_analyzer PRIVATE ws2_32)
  set_source_files_properties(network/address.cc PROPERTIES COMPILE_DEFINITIONS NOMINMAX)
endif()
# Otherwise GCC inlines no function that has a name outside its file, as the code is relocatable.
target_compile_options(importgate_analyzer PRIVATE
  $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)

importgate_embed(importgate_analyzer python_module_table
  ${CMAKE_CURRENT_SOURCE_DIR}/python/module_table.txt)
foreach(name calculator standard data-science agent lint denylist none)
  string(REPLACE "-" "_" identifier ${name})
  importgate_embed(importgate_analyzer ${identifier}_policy
    ${PROJECT_SOURCE_DIR}/policies/${name}.toml)
endforeach()
