# `check` and `policy`, as a library that needs only the analyzer.
file(GLOB lint_files CONFIGURE_DEPENDS *.cc */*.cc)
add_library(importgate_lint STATIC ${lint_files})
target_compile_definitions(importgate_lint PRIVATE IMPORTGATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(importgate_lint
  PUBLIC importgate_analyzer
  PRIVATE PkgConfig::re2 PkgConfig::utf8proc Threads::Threads)
# Each defines macros that no other file should see.
set_source_files_properties(platform_posix.cc platform_windows.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(WIN32)
  set_source_files_properties(platform_posix.cc PROPERTIES HEADER_FILE_ONLY ON)
  target_link_libraries(importgate_lint PRIVATE bcrypt)
elseif(NOT APPLE)
  target_link_libraries(importgate_lint PRIVATE OpenSSL::Crypto)
endif()
