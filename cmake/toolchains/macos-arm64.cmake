# zig brings a compiler, a linker and the headers of macOS's C library.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_C_COMPILER ${CMAKE_CURRENT_LIST_DIR}/zig/cc)
set(CMAKE_CXX_COMPILER ${CMAKE_CURRENT_LIST_DIR}/zig/c++)
set(CMAKE_AR ${CMAKE_CURRENT_LIST_DIR}/zig/ar CACHE FILEPATH "")
set(CMAKE_RANLIB true CACHE FILEPATH "")
set(CMAKE_INSTALL_NAME_TOOL true CACHE FILEPATH "")
# Before version 11.1, fmt's check of format strings fails under a current Clang.
set(CMAKE_CXX_FLAGS_INIT "-DFMT_CONSTEVAL= -g0")
set(CMAKE_C_FLAGS_INIT -g0)
set(CMAKE_MODULE_LINKER_FLAGS_INIT "-undefined dynamic_lookup")
