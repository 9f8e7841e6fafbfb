# What the gate shares with the programs that it carries.
file(GLOB base_files CONFIGURE_DEPENDS base/*.cc backends/local/cgroup_folder.cc)
add_library(importgate_base STATIC ${base_files})
target_link_libraries(importgate_base PUBLIC importgate_options)
target_compile_options(importgate_base PUBLIC -ffunction-sections -fdata-sections)

file(GLOB gate_files CONFIGURE_DEPENDS
  *.cc audit/*.cc backends/*.cc backends/*/*.cc mounts/*.cc network/*.cc pool/*.cc runtime/*.cc
  sandbox/*.cc services/*.cc session/*.cc)
list(REMOVE_ITEM gate_files ${base_files})
add_library(importgate_gate STATIC ${gate_files})
target_link_libraries(importgate_gate
  PUBLIC importgate_analyzer importgate_base
  PRIVATE Boost::url OpenSSL::SSL PkgConfig::re2 PkgConfig::seccomp Threads::Threads)

file(GLOB server_files CONFIGURE_DEPENDS api/*.cc auth/*.cc http/*.cc)
add_library(importgate_server STATIC ${server_files})
target_compile_definitions(importgate_server PUBLIC IMPORTGATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(importgate_server
  PUBLIC importgate_gate OpenSSL::SSL
  PRIVATE PkgConfig::re2 Threads::Threads)

# The keeper, the supervisor and the launcher are static programs carried inside the gate, so that it is one
# file, and they need nothing of the machine or of the sandbox.
function(importgate_carried_program name folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${name} ${files})
  target_link_libraries(${name} PRIVATE importgate_base)
  target_link_options(${name} PRIVATE -static-pie -s -Wl,--gc-sections)
  if(static_libc_folder)
    target_link_directories(${name} PRIVATE ${static_libc_folder})
  endif()
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
  importgate_embed(importgate_gate ${name} ${name})
endfunction()

importgate_carried_program(keeper backends/local/keeper)
importgate_carried_program(supervisor guest)
importgate_carried_program(gvisor_launcher backends/gvisor/launcher)
add_library(gvisor_shim MODULE backends/gvisor/shim/shim.cc)
# Every program under gVisor loads it, so it may need nothing but the C library.
target_link_libraries(gvisor_shim PRIVATE importgate_options c)
target_compile_options(gvisor_shim PRIVATE -fno-exceptions -fvisibility-inlines-hidden)
target_link_options(gvisor_shim PRIVATE -nostdlib -s -Wl,-z,defs)
importgate_embed(importgate_gate gvisor_shim gvisor_shim)
add_library(batch_server MODULE guest/batch_server/batch_server.cc)
# A batch's interpreter loads this, and has the functions of Python's that it calls.
target_link_libraries(batch_server PRIVATE importgate_options c)
target_compile_options(batch_server PRIVATE -fno-exceptions -fvisibility-inlines-hidden)
target_link_options(batch_server PRIVATE -nostdlib -s -Wl,-z,now)
importgate_embed(importgate_gate batch_server batch_server)
# A template's interpreter loads this. It brings its own C++ library, and shows it to no module.
file(GLOB forker_files CONFIGURE_DEPENDS backends/container/forker/*.cc)
add_library(forker MODULE ${forker_files} guest/confine.cc guest/own_namespaces.cc)
target_link_libraries(forker PRIVATE importgate_base)
target_compile_options(forker PRIVATE -fvisibility=hidden)
target_link_options(forker PRIVATE
  -static-libstdc++ -s -Wl,--gc-sections,--exclude-libs,ALL,-z,now
  # The static libgcc needs a later glibc than a wheel may.
  $<$<NOT:$<BOOL:${IMPORTGATE_PORTABLE}>>:-static-libgcc>)
importgate_embed(importgate_gate forker forker)
file(GLOB scripts CONFIGURE_DEPENDS guest/*.py guest/*.cjs guest/*.mjs runtime/*.py)
foreach(file ${scripts})
  cmake_path(GET file STEM name)
  importgate_embed(importgate_gate ${name} ${file})
endforeach()
# Both ends of a host function's call use one codec.
importgate_embed(importgate_gate importgate_plain_data
  ${PROJECT_SOURCE_DIR}/python/importgate/_plain_data.py)
