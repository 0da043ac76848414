# A toolchain for the sanitizers that BATCHMM_SANITIZERS lists.
set(CMAKE_C_COMPILER clang-22)
set(CMAKE_CXX_COMPILER clang++-22)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES BATCHMM_SANITIZERS)

foreach(language C CXX)
  # Their checks keep `omp simd` loops from being vectorised, of which Clang would warn.
  set(CMAKE_${language}_FLAGS_INIT
    "-fsanitize=${BATCHMM_SANITIZERS} -fno-sanitize-recover=all -gline-tables-only -Wno-pass-failed")
  set(CMAKE_${language}_FLAGS_RELEASE "-O1" CACHE STRING "")
endforeach()

# Optimising a sanitizer's checks in the CPU's kernels takes over a minute a file.
set(BATCHMM_KERNEL_OPTIMISATION -O0 CACHE STRING "")
# A sanitizer finds nothing in code that this machine cannot run.
file(STRINGS /proc/cpuinfo avx512_lines REGEX avx512vl)
if(NOT avx512_lines)
  set(BATCHMM_AVX512 OFF CACHE BOOL "")
endif()

# Python can only preload a shared runtime, and a process cannot hold two.
if(BATCHMM_SANITIZERS MATCHES address)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.asan-${CMAKE_HOST_SYSTEM_PROCESSOR}.so
    OUTPUT_VARIABLE BATCHMM_SANITIZER_RUNTIME OUTPUT_STRIP_TRAILING_WHITESPACE)
  cmake_path(GET BATCHMM_SANITIZER_RUNTIME PARENT_PATH runtime_folder)
  foreach(kind EXE SHARED MODULE)
    set(CMAKE_${kind}_LINKER_FLAGS_INIT "-shared-libsan -Wl,-rpath,${runtime_folder}")
  endforeach()
endif()
