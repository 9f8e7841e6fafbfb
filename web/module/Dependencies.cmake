# Stands in for cmake/Dependencies.cmake under Emscripten, where each library is built from source.
set(IMPORTGATE_RE2_SOURCE "" CACHE PATH "The sources of an RE2 that needs no Abseil")
set(IMPORTGATE_UTF8PROC_SOURCE "" CACHE PATH "The sources of utf8proc")
set(grammars_fetched ${PROJECT_SOURCE_DIR}/grammars/node_modules/.package-lock.json)

set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
# ccache cannot see the compiler behind emcc, nor use a precompiled header.
unset(CMAKE_C_COMPILER_LAUNCHER)
unset(CMAKE_CXX_COMPILER_LAUNCHER)
add_compile_options(-Oz -fwasm-exceptions -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.)

# The system's own include folder would hide Emscripten's C library, so these are linked elsewhere.
set(headers ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${headers})
foreach(header boost/json.hpp fmt/format-inl.h toml++/toml.h)
  cmake_path(GET header PARENT_PATH folder)
  find_path(IMPORTGATE_${folder}_HEADERS ${header} PATHS /usr/local/include /usr/include
    NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  file(CREATE_LINK ${IMPORTGATE_${folder}_HEADERS}/${folder} ${headers}/${folder} SYMBOLIC)
endforeach()
include_directories(SYSTEM ${headers})
# The native build checks format strings. Before version 11.1, fmt's check fails under Clang 21.
add_compile_definitions(FMT_CONSTEVAL=)

# importgate_library(NAME ALIAS FILE...) builds what the analyzer links as ALIAS.
function(importgate_library name alias)
  add_library(${name} STATIC ${ARGN})
  add_library(${alias} ALIAS ${name})
  target_compile_options(${name} PRIVATE -w)
endfunction()

file(CONFIGURE OUTPUT boost_json.cc CONTENT "#include <boost/json/src.hpp>\n")
importgate_library(boost_json Boost::json ${PROJECT_BINARY_DIR}/boost_json.cc)

# Used as headers only, fmt would be compiled again in every file that formats.
file(CONFIGURE OUTPUT fmt.cc CONTENT [[
#include <fmt/format-inl.h>
namespace fmt::detail {
template thousands_sep_result<char> thousands_sep_impl<char>(locale_ref);
template char decimal_point_impl<char>(locale_ref);
}
]])
importgate_library(fmt fmt::fmt ${PROJECT_BINARY_DIR}/fmt.cc)

add_library(tomlplusplus::tomlplusplus INTERFACE IMPORTED)

set(re2_files bitstate compile dfa nfa onepass parse perl_groups prog re2 regexp simplify
  stringpiece tostring unicode_casefold unicode_groups ../util/rune ../util/strutil)
list(TRANSFORM re2_files REPLACE ".+" "${IMPORTGATE_RE2_SOURCE}/re2/\\0.cc")
importgate_library(re2 PkgConfig::re2 ${re2_files})
target_include_directories(re2 SYSTEM PUBLIC ${IMPORTGATE_RE2_SOURCE})
set_target_properties(re2 PROPERTIES CXX_STANDARD 17)
target_precompile_headers(re2 PRIVATE <algorithm> <map> <mutex> <sstream> <string> <vector>)

importgate_library(utf8proc PkgConfig::utf8proc ${IMPORTGATE_UTF8PROC_SOURCE}/utf8proc.c)
target_include_directories(utf8proc SYSTEM PUBLIC ${IMPORTGATE_UTF8PROC_SOURCE})
target_compile_definitions(utf8proc PUBLIC UTF8PROC_STATIC)
