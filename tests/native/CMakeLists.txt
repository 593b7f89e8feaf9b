# The C core and its checks without Python, for platforms that can only be cross-compiled here.
# Set Python_NumPy_INCLUDE_DIRS to numpy.get_include().
cmake_minimum_required(VERSION 3.31)
project(checks LANGUAGES C)

set(CMAKE_C_STANDARD 11)
add_subdirectory(../../csrc csrc)

foreach(name check_kernels check_pool)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE core)
endforeach()
