if(IMPORTGATE_GATE)
  file(GLOB cli_files CONFIGURE_DEPENDS *.cc */*.cc)
  list(FILTER cli_files EXCLUDE REGEX "/without_gate[.]cc$")
  add_executable(importgate ${cli_files})
  target_link_libraries(importgate PRIVATE importgate_lint importgate_server)
  # Never built: it gives the linters a command for the file.
  add_library(without_gate OBJECT EXCLUDE_FROM_ALL without_gate.cc)
  target_link_libraries(without_gate PRIVATE importgate_options)
else()
  add_executable(importgate
    check.cc completions.cc main.cc parser.cc policy.cc policy_options.cc without_gate.cc)
  target_link_libraries(importgate PRIVATE importgate_lint)
  target_compile_definitions(importgate PRIVATE IMPORTGATE_VERSION="${PROJECT_VERSION}")
endif()
target_link_libraries(importgate PRIVATE CLI11::CLI11 Threads::Threads)
# CLI11 parses as quickly at -O1 as at -O3, and compiles much sooner. At -O0 it slows every start.
set_source_files_properties(parser.cc PROPERTIES COMPILE_OPTIONS -O1)
if(WIN32)
  enable_language(RC)
  target_sources(importgate PRIVATE windows.rc)
  # As much stack as each thread has on Linux.
  target_link_options(importgate PRIVATE LINKER:--stack,8388608)
endif()
install(TARGETS importgate)
