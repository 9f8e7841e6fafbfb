# Stands in for Dependencies.cmake in `make dist`, whose programs need nothing but the C library.
# Headers are this machine's. IMPORTGATE_PORTABLE holds the same libraries' sources, and for Linux
# Debian's static libraries: scripts/dist/debian.py fetches both.
set(grammars_fetched ${PROJECT_SOURCE_DIR}/grammars/node_modules/.package-lock.json)
set(sources ${IMPORTGATE_PORTABLE}/sources)
set(CMAKE_SKIP_RPATH ON)
find_package(Threads REQUIRED)

if(CMAKE_CROSSCOMPILING)
  # All of /usr/include would hide the target's C library.
  set(headers ${PROJECT_BINARY_DIR}/include)
  file(MAKE_DIRECTORY ${headers})
  foreach(name boost CLI fmt re2 toml++ utf8proc.h)
    file(CREATE_LINK /usr/include/${name} ${headers}/${name} SYMBOLIC)
  endforeach()
  include_directories(SYSTEM ${headers})
endif()

# importgate_library(NAME ALIAS FILE...) builds what the project links as ALIAS.
function(importgate_library name alias)
  add_library(${name} STATIC ${ARGN})
  add_library(${alias} ALIAS ${name})
  target_compile_options(${name} PRIVATE -w -O2)
endfunction()

file(CONFIGURE OUTPUT boost_json.cc CONTENT "#include <boost/json/src.hpp>\n")
add_library(boost_json STATIC ${PROJECT_BINARY_DIR}/boost_json.cc)

importgate_library(fmt fmt::fmt ${sources}/fmtlib/src/format.cc)
importgate_library(utf8proc PkgConfig::utf8proc ${sources}/utf8proc/utf8proc.c)
target_compile_definitions(utf8proc PUBLIC UTF8PROC_STATIC)

file(CONFIGURE OUTPUT toml.cc CONTENT "#define TOML_IMPLEMENTATION\n#include <toml++/toml.h>\n")
importgate_library(toml tomlplusplus::tomlplusplus ${PROJECT_BINARY_DIR}/toml.cc)
target_compile_definitions(toml PUBLIC TOML_HEADER_ONLY=0)

set(re2_files bitstate compile dfa nfa onepass parse prog re2 regexp simplify stringpiece tostring
  ../util/rune ../util/strutil)
list(TRANSFORM re2_files REPLACE ".+" "${sources}/re2/re2/\\0.cc")
# Debian's sources leave out the generated tables, so these are those of the teaching page's RE2.
foreach(table perl_groups unicode_casefold unicode_groups)
  list(APPEND re2_files ${IMPORTGATE_RE2_SOURCE}/re2/${table}.cc)
endforeach()
importgate_library(re2 PkgConfig::re2 ${re2_files})
target_include_directories(re2 PRIVATE ${sources}/re2)
set_target_properties(re2 PROPERTIES CXX_STANDARD 17)

add_library(CLI11::CLI11 INTERFACE IMPORTED)

if(on_linux)
  # With the flags of Debian's shared libraries, ccache has every object of an ordinary build.
  target_compile_definitions(fmt PUBLIC FMT_SHARED)
  target_compile_definitions(toml PUBLIC TOML_SHARED_LIB=1)
  target_compile_options(re2 PUBLIC -pthread)

  set(root ${IMPORTGATE_PORTABLE}/${CMAKE_SYSTEM_PROCESSOR}/usr)
  set(triplet ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
  foreach(pair Boost::url=boost_url OpenSSL::Crypto=crypto OpenSSL::SSL=ssl
               PkgConfig::seccomp=seccomp)
    string(REGEX MATCH "(.*)=(.*)" pair ${pair})
    add_library(${CMAKE_MATCH_1} STATIC IMPORTED)
    set_target_properties(${CMAKE_MATCH_1} PROPERTIES
      IMPORTED_LOCATION ${root}/lib/${triplet}/lib${CMAKE_MATCH_2}.a)
  endforeach()
  target_link_libraries(OpenSSL::SSL INTERFACE OpenSSL::Crypto)
  if(CMAKE_CROSSCOMPILING)
    include_directories(SYSTEM ${root}/include ${root}/include/${triplet})
    # The cross compiler's own glibc gets no security updates.
    set(static_libc_folder ${IMPORTGATE_PORTABLE}/${CMAKE_SYSTEM_PROCESSOR}-libc/usr/lib/${triplet})
  endif()
  # After this flag GCC links the C library dynamically, which would break the static programs.
  add_link_options(-s LINKER:--gc-sections,--exclude-libs,ALL
    $<$<IN_LIST:$<TARGET_PROPERTY:NAME>,importgate$<SEMICOLON>_core>:-static-libstdc++>)
else()
  # toml++ 3.3 forgets this header, which libc++ no longer includes by chance.
  target_compile_options(toml PUBLIC --include=cfloat)
  if(APPLE)
    # With modules, Apple's <math.h> takes NAN from <float.h>, which libc++ reads only once.
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-cxx-modules>)
  endif()
  add_link_options(-s)
endif()

if(IMPORTGATE_PYTHON)
  # FindPython cannot look at another platform's Python, so scripts/dist names its version and
  # folders. Python_EXECUTABLE is this machine's, and only finds nanobind.
  set(Python_INTERPRETER_ID Python)
  add_executable(Python::Interpreter IMPORTED)
  foreach(module Python::Module Python::SABIModule)
    add_library(${module} INTERFACE IMPORTED)
    target_link_libraries(${module} INTERFACE ${Python_LIBRARY})
  endforeach()
  # The file gets its full name in the wheel.
  set(NB_SUFFIX .module)
  set(NB_SUFFIX_S .module)
endif()
