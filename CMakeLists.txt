cmake_minimum_required(VERSION 3.22)
# pyproject.toml reads the version from here.
project(importgate VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(IMPORTGATE_TESTS "Build the tests and the benchmark" OFF)
option(IMPORTGATE_FUZZ "Build only the fuzzers, with Clang's libFuzzer, ASan and UBSan" OFF)
set(IMPORTGATE_SANITIZE "" CACHE STRING "Clang's sanitizers for the program, as -fsanitize takes them")
option(IMPORTGATE_WERROR "Treat compiler warnings as errors" OFF)
option(IMPORTGATE_PYTHON "Build the Python binding, for Python_EXECUTABLE" OFF)
string(COMPARE EQUAL "${CMAKE_SYSTEM_NAME}" Linux on_linux)
option(IMPORTGATE_GATE "Build the gate, which needs Linux" ${on_linux})
option(IMPORTGATE_PROGRAM "Build the program even without the gate, for check and policy" OFF)
if(IMPORTGATE_GATE OR NOT (on_linux OR EMSCRIPTEN))
  set(IMPORTGATE_PROGRAM ON)
endif()
set(IMPORTGATE_PORTABLE "" CACHE PATH "For `make dist`: the libraries to link statically")

if(IMPORTGATE_FUZZ)
  set(IMPORTGATE_SANITIZE address,undefined)
endif()
if(IMPORTGATE_SANITIZE)
  include(cmake/Sanitizers.cmake)
endif()

# With paths made relative, another copy of the tree, such as a wheel's, reuses these objects.
find_program(IMPORTGATE_CCACHE ccache)
if(IMPORTGATE_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
    CCACHE_NOHASHDIR=1 ${IMPORTGATE_CCACHE})
  set(CMAKE_C_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^aarch64")
  # As on every other platform that is supported.
  add_compile_options(-fsigned-char)
endif()

include(GNUInstallDirs)
if(EMSCRIPTEN)
  include(web/module/Dependencies.cmake)
elseif(IMPORTGATE_PORTABLE)
  include(cmake/PortableDependencies.cmake)
else()
  include(cmake/Dependencies.cmake)
endif()
include(cmake/CompileTime.cmake)
include(cmake/Embed.cmake)

# What every target of our own is compiled with. Includes are written from the repository's root.
add_library(importgate_options INTERFACE)
target_include_directories(importgate_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(importgate_options INTERFACE _GLIBCXX_ASSERTIONS)
target_compile_options(importgate_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers -fstack-protector-strong
  # GCC 12 reports overlaps inside std::string that are not there (GCC bug 105329).
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
  $<$<BOOL:${IMPORTGATE_WERROR}>:-Werror>)

add_subdirectory(grammars)
add_subdirectory(analyzer)
if(IMPORTGATE_FUZZ)
  add_subdirectory(gate)
  add_subdirectory(tests/fuzz)
  importgate_fit_sanitizers()
  return()
endif()

if(IMPORTGATE_GATE)
  add_subdirectory(gate)
  add_subdirectory(deploy)
endif()
if(IMPORTGATE_PROGRAM)
  add_subdirectory(lint)
  add_subdirectory(cli)
endif()
if(IMPORTGATE_SANITIZE)
  importgate_fit_sanitizers()
endif()
if(IMPORTGATE_PYTHON)
  add_subdirectory(python)
endif()

if(EMSCRIPTEN OR IMPORTGATE_TESTS)
  # Its build files must stay out of build/web, which is what gets published.
  add_subdirectory(web/module web-module)
endif()

if(IMPORTGATE_TESTS)
  find_package(GTest CONFIG REQUIRED)
  find_package(benchmark CONFIG REQUIRED)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
importgate_shorten_build()

# What `make gvisor` built, if it has.
install(DIRECTORY ${PROJECT_BINARY_DIR}/libexec/importgate DESTINATION libexec
  USE_SOURCE_PERMISSIONS OPTIONAL)
install(PROGRAMS scripts/apparmor.sh DESTINATION libexec/importgate)
install(FILES LICENSE README.md SECURITY.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY policies DESTINATION ${CMAKE_INSTALL_DATADIR}/importgate)
