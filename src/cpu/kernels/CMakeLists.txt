string(COMPARE EQUAL "${CMAKE_SYSTEM_PROCESSOR}" aarch64 is_arm)

# Tiles live in registers only when optimised, and are unrolled by hand, so -O2 suits every build.
set(BATCHMM_KERNEL_OPTIMISATION -O2 CACHE STRING "For the CPU's kernels; only test builds use less")
option(BATCHMM_AVX512 "Compile the kernels for AVX-512" ON)
set(BATCHMM_LINTED_KERNELS . CACHE STRING "Matches the kernels that compile_commands.json lists")
mark_as_advanced(BATCHMM_KERNEL_OPTIMISATION BATCHMM_AVX512 BATCHMM_LINTED_KERNELS)

# Compiles the kernels for one instruction set. dispatch.cpp checks for the features that FLAGS use.
function(batchmm_add_kernels isa)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" HEADER "ELEMENTS;FLAGS")
  foreach(element IN LISTS arg_ELEMENTS)
    set(name batchmm_kernels_${isa}_${element})
    batchmm_add_objects(${name} instantiate.cpp)
    target_compile_definitions(${name} PRIVATE
      BATCHMM_ISA_NAMESPACE=${isa} BATCHMM_ISA_HEADER="cpu/isa/${arg_HEADER}" BATCHMM_ELEMENT=${element})
    target_compile_options(${name} PRIVATE ${BATCHMM_KERNEL_OPTIMISATION} -fno-tree-vectorize ${arg_FLAGS})
    # By default GCC spills addresses to vector and mask registers, where reading them waits behind
    # the arithmetic. These make it spill to the stack; they enable no instruction.
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT is_arm)
      target_compile_options(${name} PRIVATE
        -mtune=znver3 -mtune-ctrl=^inter_unit_moves_to_vec,^inter_unit_moves_from_vec)
    endif()
    # Clang's `flatten` inlines only one level of calls, which would leave a tile's sums in memory.
    if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
      target_compile_options(${name} PRIVATE "SHELL:-mllvm -inline-threshold=100000")
    endif()
    if(NOT name MATCHES "${BATCHMM_LINTED_KERNELS}")
      set_property(TARGET ${name} PROPERTY EXPORT_COMPILE_COMMANDS OFF)
    endif()
    if(arg_FLAGS)
      set_property(GLOBAL APPEND PROPERTY batchmm_wide_objects $<TARGET_OBJECTS:${name}>)
    endif()
  endforeach()
endfunction()

set(elements float double bf16 f16)
if(is_arm)
  batchmm_add_kernels(neon HEADER neon.hpp ELEMENTS ${elements})
  batchmm_add_kernels(neon_careful HEADER neon.hpp ELEMENTS bf16)
  return()
endif()

set(avx2 -mavx2 -mfma -mf16c)
set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512vl -mavx512dq)

if(BATCHMM_AVX512)
  batchmm_add_kernels(avx512_bf16 HEADER avx512.hpp ELEMENTS bf16 FLAGS ${avx512} -mavx512bf16)
  batchmm_add_kernels(avx512 HEADER avx512.hpp ELEMENTS ${elements} FLAGS ${avx512})
endif()
batchmm_add_kernels(avx2 HEADER avx2.hpp ELEMENTS ${elements} FLAGS ${avx2})
batchmm_add_kernels(portable HEADER portable.hpp ELEMENTS ${elements})
