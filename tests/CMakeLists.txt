include(GoogleTest)

# importgate_test(FOLDER LIBRARY...) makes one test program of a folder's *_test.cc.
function(importgate_test folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*_test.cc)
  add_executable(${folder}_test ${files})
  # Test code gains nothing from optimisation, and compiles in half the time without it.
  target_compile_options(${folder}_test PRIVATE -O0)
  target_compile_definitions(${folder}_test PRIVATE IMPORTGATE_ROOT="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${folder}_test PRIVATE importgate_options GTest::gmock_main ${ARGN})
  set_target_properties(${folder}_test PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  gtest_discover_tests(${folder}_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    PROPERTIES TIMEOUT 300 LABELS ${folder})
endfunction()

file(GLOB support_files CONFIGURE_DEPENDS support/*.cc)
add_library(test_support STATIC ${support_files})
target_compile_definitions(test_support PRIVATE
  IMPORTGATE_PROGRAM="$<TARGET_FILE:importgate>" IMPORTGATE_ROOT="${PROJECT_SOURCE_DIR}")
target_compile_options(test_support PRIVATE -O0)
target_link_libraries(test_support PUBLIC importgate_options boost_json GTest::gtest)

importgate_test(source importgate_analyzer test_support)
importgate_test(policy importgate_analyzer)
importgate_test(analyzer importgate_analyzer)
importgate_test(cli test_support)
importgate_test(gate test_support importgate_server PkgConfig::seccomp)
importgate_test(sandbox test_support importgate_gate)
add_dependencies(test_support importgate)

add_subdirectory(fuzz)
importgate_test(fuzz fuzz_targets)

# CPython is the oracle: the system's own, which `make venv` uses too.
find_program(IMPORTGATE_SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
function(importgate_oracle_test name script)
  add_test(NAME Oracle.${name} COMMAND ${IMPORTGATE_SYSTEM_PYTHON} -B
    ${CMAKE_CURRENT_SOURCE_DIR}/oracle/${script} $<TARGET_FILE:importgate> ${ARGN})
  set_tests_properties(Oracle.${name} PROPERTIES TIMEOUT 300 LABELS oracle)
endfunction()

importgate_oracle_test(TheStandardLibrarysImportsAreFound standard_library.py)
foreach(seed 1 2)
  importgate_oracle_test(NoAllowedScriptReachesADeniedName/${seed} generated_scripts.py --seed ${seed})
endforeach()

add_executable(cell_driver oracle/cell_driver.cc)
target_link_libraries(cell_driver PRIVATE importgate_options importgate_analyzer)
set_target_properties(cell_driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME Oracle.NoAllowedCellReachesADeniedName COMMAND ${IMPORTGATE_SYSTEM_PYTHON} -B
  ${CMAKE_CURRENT_SOURCE_DIR}/oracle/generated_cells.py $<TARGET_FILE:cell_driver>)
set_tests_properties(Oracle.NoAllowedCellReachesADeniedName PROPERTIES TIMEOUT 300 LABELS oracle)

add_test(NAME Install.TheInstalledProgramRunsAScript
  COMMAND sh -c [[ "$0" --install "$1" --prefix "$1/installed" &&
                   test "$("$1/installed/bin/importgate" run "$2")" = 6.0 ]]
          ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/examples/allowed.py)
