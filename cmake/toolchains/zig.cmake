# zig brings Clang, a linker, libc++, and the headers of each system's C library. MinGW's GCC 12
# would read a path's bytes as Latin-1.
set(CMAKE_C_COMPILER ${CMAKE_CURRENT_LIST_DIR}/zig/cc)
set(CMAKE_CXX_COMPILER ${CMAKE_CURRENT_LIST_DIR}/zig/c++)
set(CMAKE_AR ${CMAKE_CURRENT_LIST_DIR}/zig/ar CACHE FILEPATH "")
set(CMAKE_RANLIB true CACHE FILEPATH "")
# Before version 11.1, fmt's check of format strings fails under a current Clang.
set(CMAKE_CXX_FLAGS_INIT "--target=${zig_target} -g0 -DFMT_CONSTEVAL=")
set(CMAKE_C_FLAGS_INIT "--target=${zig_target} -g0")
