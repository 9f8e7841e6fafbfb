set(zig_target x86_64-windows-gnu)
include(${CMAKE_CURRENT_LIST_DIR}/zig.cmake)
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
# CMake wants one named. zig takes the manifest as a file to link.
set(CMAKE_RC_COMPILER true)
# Python's headers know 64-bit Windows by this name only under Microsoft's compiler.
string(APPEND CMAKE_CXX_FLAGS_INIT " -DMS_WIN64= -DNOMINMAX")
