# A toolchain for clang-cl on Linux, with Wine's headers and libraries in place of Microsoft's.
set(CMAKE_SYSTEM_NAME Windows)

# Clang takes its manner from its name, and Debian has this one only with a version after it.
find_program(clang clang REQUIRED)
if(NOT CMAKE_C_COMPILER)
  set(CMAKE_C_COMPILER "${CMAKE_BINARY_DIR}/clang-cl")
  file(CREATE_LINK "${clang}" "${CMAKE_C_COMPILER}" SYMBOLIC)
endif()

set(headers /usr/include/wine/wine)
set(CMAKE_C_FLAGS_INIT "/GS- -D_UCRT -imsvc ${headers}/msvcrt -imsvc ${headers}/windows")
set(CMAKE_EXE_LINKER_FLAGS_INIT
    "/nodefaultlib /manifest:no /libpath:/usr/lib/x86_64-linux-gnu/wine/x86_64-windows")
set(CMAKE_C_STANDARD_LIBRARIES "libucrtbase.a libwinecrt0.a libkernel32.a libntdll.a" CACHE STRING "")
