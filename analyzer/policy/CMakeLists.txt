file(GLOB policy_files CONFIGURE_DEPENDS *.cc ../report/*.cc)
add_library(importgate_policy STATIC ${policy_files})
target_link_libraries(importgate_policy
  PUBLIC importgate_options boost_json fmt::fmt
  PRIVATE PkgConfig::re2 PkgConfig::utf8proc tomlplusplus::tomlplusplus)

foreach(name calculator standard data-science denylist none)
  string(REPLACE "-" "_" identifier ${name})
  importgate_embed(importgate_policy ${identifier}_policy
    ${PROJECT_SOURCE_DIR}/policies/${name}.toml)
endforeach()
