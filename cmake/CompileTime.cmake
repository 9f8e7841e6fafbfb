# Shortens the builds that people wait for: GCC's, Emscripten's, zig's and the sanitizers'. Most of
# a file's time goes on library headers and their templates, so files are compiled in batches (a unity
# build). -DCMAKE_UNITY_BUILD=OFF compiles each file alone.
find_program(IMPORTGATE_SYSTEM_PYTHON python3 HINTS /usr/bin NO_CMAKE_FIND_ROOT_PATH)

function(importgate_list_targets directory result)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child ${children})
    importgate_list_targets(${child} below)
    list(APPEND targets ${below})
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

# Gives the target's own C++ files that have no flags of their own, relative to the root.
function(importgate_list_batchable target result)
  get_target_property(sources ${target} SOURCES)
  get_target_property(directory ${target} SOURCE_DIR)
  list(FILTER sources INCLUDE REGEX "[.]cc$")
  set(files "")
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${directory} NORMALIZE)
    cmake_path(IS_PREFIX PROJECT_BINARY_DIR ${source} apart)
    foreach(property COMPILE_OPTIONS COMPILE_FLAGS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES
                     SKIP_UNITY_BUILD_INCLUSION)
      get_property(value SOURCE ${source} TARGET_DIRECTORY ${target} PROPERTY ${property})
      if(value)
        set(apart ON)
      endif()
    endforeach()
    if(NOT apart)
      cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      list(APPEND files ${source})
    endif()
  endforeach()
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# Never built: TARGET_files gives each batched file a command of its own in compile_commands.json.
# Editors read that, and so does clang-tidy, which thus finds an include that a batch would hide.
function(importgate_export_commands target)
  add_library(${target}_files OBJECT EXCLUDE_FROM_ALL ${ARGN})
  foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_LIBRARIES)
    get_property(value TARGET ${target} PROPERTY ${property})
    set_property(TARGET ${target}_files PROPERTY ${property} ${value})
  endforeach()
endfunction()

# CMake's own unity files hold absolute paths, which keep ccache from serving another checkout.
function(importgate_batch target)
  importgate_list_batchable(${target} files)
  list(LENGTH files count)
  if(count LESS 2)
    return()
  endif()
  execute_process(COMMAND ${IMPORTGATE_SYSTEM_PYTHON} -IS cmake/plan_batches.py ${files}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE plan COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[^\n]+" batches "${plan}")
  if(NOT batches)
    return()
  endif()

  get_target_property(sources ${target} SOURCES)
  get_target_property(directory ${target} SOURCE_DIR)
  set(absolute_sources "")
  foreach(source ${sources})
    if(NOT source MATCHES "^[$]<")
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${directory} NORMALIZE)
    endif()
    list(APPEND absolute_sources ${source})
  endforeach()

  set(batched "")
  set(batch_files "")
  foreach(batch ${batches})
    string(REPLACE " " ";" members ${batch})
    list(GET members 0 first)
    string(REGEX REPLACE "([^ ]+) ?" "#include \"\\1\"\n" includes ${batch})
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/batches/${target}/${first} CONTENT "${includes}")
    list(APPEND batch_files ${PROJECT_BINARY_DIR}/batches/${target}/${first})
    list(TRANSFORM members PREPEND ${PROJECT_SOURCE_DIR}/)
    list(APPEND batched ${members})
  endforeach()
  importgate_export_commands(${target} ${batched})
  list(REMOVE_ITEM absolute_sources ${batched})
  set_property(TARGET ${target} PROPERTY SOURCES ${batch_files} ${absolute_sources})
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # GCC takes an included .cc file for a header, which may not use an anonymous namespace's types.
    # A variable may also shadow another file's name: lint finds the globals that it really shadows.
    set_source_files_properties(${batch_files} TARGET_DIRECTORY ${target}
      PROPERTIES COMPILE_OPTIONS "-Wno-subobject-linkage;-Wno-shadow;-Wshadow=local")
    # In a large batch, GCC's default leaves even a vector's operator[] as a call. These batches
    # run for every token of Python.
    list(FILTER batch_files INCLUDE REGEX "/analyzer/python/(facts|flow|lr|model|syntax|tree)/")
    set_property(SOURCE ${batch_files} TARGET_DIRECTORY ${target}
      APPEND PROPERTY COMPILE_OPTIONS --param=inline-unit-growth=120)
  endif()
endfunction()

# Call it once the targets exist.
function(importgate_shorten_build)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # -O3 is for the analyzer's loops. The rest spends its time in system calls.
    foreach(target importgate_base importgate_gate importgate_server importgate_lint importgate
                   keeper supervisor forker)
      if(TARGET ${target})
        target_compile_options(${target} BEFORE PRIVATE $<$<CONFIG:Release>:-O2>)
      endif()
    endforeach()
  elseif(NOT EMSCRIPTEN AND NOT IMPORTGATE_SANITIZE AND NOT IMPORTGATE_PORTABLE)
    return()
  endif()
  if(NOT IMPORTGATE_SYSTEM_PYTHON OR (DEFINED CMAKE_UNITY_BUILD AND NOT CMAKE_UNITY_BUILD))
    return()
  endif()

  importgate_list_targets(${PROJECT_SOURCE_DIR} targets)
  foreach(target ${targets})
    get_property(libraries TARGET ${target} PROPERTY LINK_LIBRARIES)
    if(target MATCHES "^nanobind-static")
      # nanobind ships a batch of its own.
      set_property(TARGET ${target} PROPERTY SOURCES
        ${PROJECT_BINARY_DIR}/python/nanobind/src/nb_combined.cpp)
    elseif(libraries)
      importgate_batch(${target})
    endif()
  endforeach()

  # An edit may add a name that two files of a batch share, so each edit plans the batches again.
  foreach(folder analyzer bench cli gate lint python/binding tests)
    file(GLOB_RECURSE files ${folder}/*.cc ${folder}/*.h)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cmake/plan_batches.py)
endfunction()
