add_library(fuzz_targets STATIC input.cc invariant.cc
  body_target.cc calls_target.cc guest_target.cc http_target.cc parser_agreement.cc policy_target.cc
  proxy_target.cc source_target.cc)
target_link_libraries(fuzz_targets PUBLIC importgate_server PRIVATE PkgConfig::re2)
if(NOT IMPORTGATE_FUZZ)
  # As the tests that replay them.
  target_compile_options(fuzz_targets PRIVATE -O0)
endif()

foreach(name source policy request guest calls proxy)
  # A test build compiles the entry points too, so that they cannot rot.
  add_library(${name}_fuzzer_entry OBJECT ${name}_fuzzer.cc)
  target_link_libraries(${name}_fuzzer_entry PUBLIC fuzz_targets)
  if(IMPORTGATE_FUZZ)
    add_executable(${name}_fuzzer)
    target_link_libraries(${name}_fuzzer PRIVATE ${name}_fuzzer_entry)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()
