# importgate_embed(TARGET NAME FILE) compiles FILE's bytes into TARGET as
#   namespace importgate::embedded { std::string_view NAME(); }
# FILE is an absolute path or an executable target.
if(CMAKE_SCRIPT_MODE_FILE)
  file(READ ${INPUT} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  file(WRITE ${OUTPUT}
    "#include <string_view>\n"
    "namespace importgate::embedded {\n"
    "std::string_view ${NAME}() {\n"
    "  static constexpr char bytes[] = \"${escaped}\";\n"
    "  return {bytes, sizeof bytes - 1};\n"
    "}\n}\n")
  return()
endif()

function(importgate_embed target name file)
  set(input ${file})
  if(TARGET ${file})
    set(input $<TARGET_FILE:${file}>)
  endif()
  set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.cc)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DINPUT=${input} -DOUTPUT=${output} -DNAME=${name}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${file} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
