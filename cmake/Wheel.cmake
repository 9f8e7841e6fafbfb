# What a wheel from `pip install .` holds besides the Python sources. pyproject.toml installs only this component.
set(package importgate)
set(targets _core)
install(TARGETS _core LIBRARY DESTINATION ${package} COMPONENT wheel)
set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN/_libs)

if(IMPORTGATE_PROGRAM)
  # One copy is the command, which starts with no interpreter. The other is the package's own:
  # installers put commands in many places, and `pip install --target` may drop them.
  install(TARGETS importgate RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
  install(TARGETS importgate RUNTIME DESTINATION ${package}/_bin COMPONENT wheel)
  list(APPEND targets importgate)

  set(python python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR})
  set(search_path $ORIGIN/../_libs)
  foreach(site . lib/${python}/site-packages lib64/${python}/site-packages
               lib/${python}t/site-packages lib/${python}/dist-packages)
    list(APPEND search_path $ORIGIN/../${site}/${package}/_libs)
  endforeach()
  set_target_properties(importgate PROPERTIES INSTALL_RPATH "${search_path}")
endif()

# Distributions ship these libraries shared only, or not fit to link into a module, so the wheel
# carries copies. It leaves OpenSSL to the system, for its security updates; and libseccomp, which
# must know the running kernel's calls, and whose LGPL would bind whoever passes the wheel on.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  foreach(target ${targets})
    # Unlike a RUNPATH, an RPATH also serves the libraries' own dependencies.
    target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  endforeach()
  install(CODE [[
    file(GET_RUNTIME_DEPENDENCIES MODULES "$<TARGET_FILE:_core>"
      RESOLVED_DEPENDENCIES_VAR libraries
      PRE_INCLUDE_REGEXES "^lib(re2|absl_.*|fmt|utf8proc|tomlplusplus)[.]so"
      PRE_EXCLUDE_REGEXES ".")
    set(folder "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/importgate/_libs")
    file(MAKE_DIRECTORY "${folder}")
    foreach(library ${libraries})
      cmake_path(GET library FILENAME name)
      file(REAL_PATH "${library}" real)
      file(COPY_FILE "${real}" "${folder}/${name}")
    endforeach()
  ]] COMPONENT wheel)
endif()

# importgate_notice(NAME PATTERN...) puts the first licence file found into the wheel's metadata.
function(importgate_notice name)
  foreach(pattern ${ARGN})
    file(GLOB found ${pattern})
    if(found)
      list(GET found 0 notice)
      file(REAL_PATH ${notice} notice)
      install(FILES ${notice} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/third-party
        RENAME ${name}.txt COMPONENT wheel)
      return()
    endif()
  endforeach()
  message(WARNING "Found no licence file for ${name}: add it before you pass this wheel on.")
endfunction()

set(modules ${PROJECT_SOURCE_DIR}/grammars/node_modules)
foreach(name tree-sitter tree-sitter-python tree-sitter-javascript tree-sitter-typescript)
  importgate_notice(${name} ${modules}/${name}/LICENSE)
endforeach()
importgate_notice(icu ${modules}/tree-sitter/vendor/tree-sitter/lib/src/unicode/LICENSE)
importgate_notice(nanobind ${nanobind_package}-*.dist-info/licenses/LICENSE)
# nanobind ships this notice only at the top of each header.
importgate_notice(robin-map ${nanobind_package}/ext/robin_map/include/tsl/robin_growth_policy.h)

set(system_libraries re2 fmt utf8proc tomlplusplus)
if(IMPORTGATE_PROGRAM)
  list(APPEND system_libraries cli11)
endif()
if(re2_LIBRARIES MATCHES absl)
  list(APPEND system_libraries absl)
endif()
foreach(name ${system_libraries})
  importgate_notice(${name} /usr/share/doc/lib${name}-dev/copyright /usr/share/licenses/${name}*/*)
endforeach()
