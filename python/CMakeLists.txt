# Under ccache's base folder, nanobind compiles once, wherever pip has put it for this build.
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE installed OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET installed PARENT_PATH nanobind_package)
file(COPY ${nanobind_package} DESTINATION ${CMAKE_CURRENT_BINARY_DIR} PATTERN __pycache__ EXCLUDE)
find_package(nanobind CONFIG REQUIRED
  PATHS ${CMAKE_CURRENT_BINARY_DIR}/nanobind/cmake NO_DEFAULT_PATH)

nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS PROTECT_STACK
  binding/core.cc binding/shutdown.cc)
target_link_libraries(_core PRIVATE importgate_analyzer)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # Another extension may hold another version of tree-sitter or Boost.JSON.
  target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
endif()

if(SKBUILD)
  include(${PROJECT_SOURCE_DIR}/cmake/Wheel.cmake)
endif()
