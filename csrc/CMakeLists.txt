include(CheckIPOSupported)

add_library(core_options INTERFACE)
target_include_directories(core_options INTERFACE .)
target_include_directories(core_options SYSTEM INTERFACE ${Python_NumPy_INCLUDE_DIRS})

# Without errno, sqrt is one instruction. No option here changes IEEE semantics but for fusing.
set(arithmetic -fno-math-errno -ffp-contract=fast)
if(CMAKE_C_COMPILER_ID STREQUAL MSVC)
  set(BANDITCORE_PORTABLE ON) # it has no vector types
elseif(MSVC) # clang-cl
  list(TRANSFORM arithmetic PREPEND /clang:)
  target_compile_options(core_options INTERFACE ${arithmetic})
else()
  target_compile_options(core_options INTERFACE ${arithmetic})
  target_link_libraries(core_options INTERFACE m)
endif()

function(add_core_library name)
  add_library(${name} ${ARGN})
  target_link_libraries(${name} PUBLIC core_options)
  if(BANDITCORE_STRICT)
    # To clang-cl, -Wall means every warning that it has.
    target_compile_options(${name} PRIVATE $<IF:$<BOOL:${MSVC}>,/W3,-Wall>
                                           -Wextra -Wshadow -Wconversion -Werror)
  endif()
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/vector\\.c$")
add_core_library(core STATIC ${sources})

# GCC would read neighbouring fields as one vector, which stalls if they were just stored apart.
target_compile_options(core PRIVATE $<$<C_COMPILER_ID:GNU>:-fno-tree-slp-vectorize>)

if(NOT BANDITCORE_PORTABLE)
  find_package(Threads REQUIRED)
  target_compile_definitions(core PRIVATE BC_HAVE_THREADS)
  target_link_libraries(core PUBLIC Threads::Threads)
endif()

# A small round crosses a dozen files, so calls between them are worth inlining.
check_ipo_supported(RESULT can_inline_across_files)
if(can_inline_across_files AND CMAKE_BUILD_TYPE STREQUAL Release AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  set_property(TARGET core PROPERTY INTERPROCEDURAL_OPTIMIZATION ON)
endif()

# One source, compiled for each instruction set with that set's own lane count.
function(add_back_end name lanes)
  add_core_library(kernels_${name} OBJECT kernels/vector.c)
  target_compile_definitions(kernels_${name} PRIVATE BACKEND=${name} LANES=${lanes})
  target_compile_options(kernels_${name} PRIVATE ${ARGN})
  if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL GNU) # it misaligns vectors on the stack: GCC bug 54412
    target_compile_options(kernels_${name} PRIVATE -Wa,-muse-unaligned-vector-move)
  endif()
  target_compile_definitions(core PRIVATE BC_HAVE_${name})
  target_sources(core PRIVATE $<TARGET_OBJECTS:kernels_${name}>)
endfunction()

if(NOT BANDITCORE_PORTABLE)
  # Ask the compiler, not the host, which differs when cross-compiling.
  include(CheckSymbolExists)
  check_symbol_exists(__x86_64__ "" targets_x86_64)
  check_symbol_exists(__aarch64__ "" targets_aarch64)
  if(targets_x86_64)
    add_back_end(avx2 4 -mavx2 -mfma)
    add_back_end(avx512 8 -mavx512f -mavx512bw -mavx512vl -mfma)
  elseif(targets_aarch64)
    add_back_end(neon 2)
  endif()
endif()
