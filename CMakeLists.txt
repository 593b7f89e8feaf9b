cmake_minimum_required(VERSION 3.31)
project(banditcore LANGUAGES C)

option(BANDITCORE_PORTABLE "Build without vector types or threads, as MSVC does" OFF)
option(BANDITCORE_QUICK "Leave the C that Cython generates unoptimised, for a shorter build" OFF)
option(BANDITCORE_STRICT "Treat warnings in csrc/ as errors" OFF)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module NumPy)
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)

add_subdirectory(csrc)

# The binding. Its modules share one copy of the C core, so all are linked into the file of one of
# them, where banditcore/_core/__init__.py finds the rest.
python_add_library(binding MODULE WITH_SOABI)
set_target_properties(binding PROPERTIES OUTPUT_NAME runtime)
target_compile_definitions(binding PRIVATE NPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION)
target_compile_options(binding PRIVATE $<$<BOOL:${BANDITCORE_QUICK}>:-O0>)
file(GLOB modules CONFIGURE_DEPENDS src/banditcore/_core/*.pyx)
foreach(module IN LISTS modules)
  cmake_path(GET module STEM name)
  set(generated "${CMAKE_CURRENT_BINARY_DIR}/${name}.c")
  add_custom_command(
    OUTPUT "${generated}"
    COMMAND Python::Interpreter -m cython -3
            -X auto_pickle=False,cdivision=True,freethreading_compatible=True,infer_types=True
            -I "${CMAKE_CURRENT_SOURCE_DIR}/src" --depfile "${module}" --output-file "${generated}"
    DEPENDS "${module}"
    DEPFILE "${generated}.dep"
    VERBATIM)
  target_sources(binding PRIVATE "${generated}")
endforeach()

# NumPy ships its distributions as a static library beside its headers. See NOTICES.txt.
list(GET Python_NumPy_INCLUDE_DIRS 0 numpy_include)
find_library(npyrandom npyrandom PATHS "${numpy_include}/../../random/lib" NO_DEFAULT_PATH NO_CACHE
             REQUIRED)
find_library(npymath npymath PATHS "${numpy_include}/../lib" NO_DEFAULT_PATH NO_CACHE REQUIRED)
target_link_libraries(binding PRIVATE core Python::NumPy "${npyrandom}" "${npymath}")

install(TARGETS binding DESTINATION banditcore/_core)
