# These need no GoogleTest, so that they build on a GPU's machine that has only CMake and nvcc.
set(sources
  ../support/reference.cpp ../support/tensor.cpp harness.cpp product.cpp kernels_test.cpp
  numerics_test.cpp streams_test.cpp)

function(batchmm_add_cuda_tests name)
  add_executable(${name} ${sources} ${ARGN})
  batchmm_compile_together(${name})
  target_include_directories(${name} PRIVATE ..)
  target_compile_options(${name} PRIVATE -O1 -ffp-contract=off)
endfunction()

if(BATCHMM_CUDA)
  find_package(CUDAToolkit REQUIRED)
  batchmm_add_cuda_tests(gpu_tests)
  target_link_libraries(gpu_tests PRIVATE batchmm_objects)
  add_test(NAME cuda.on_gpu COMMAND gpu_tests)
  set_property(TEST cuda.on_gpu PROPERTY SKIP_RETURN_CODE 77)
endif()
if(NOT BATCHMM_TESTS)
  return()
endif()

# The library's own kernels and CUDA calls, built for the host. They find cuBLAS in the program.
batchmm_add_cuda_runner(batchmm_on_stand_in intrinsics.hpp nullptr runner)
batchmm_object_library(cuda_stand_in stand_in/blas.cpp stand_in/block.cpp stand_in/intrinsics.cpp
  stand_in/memory.cpp stand_in/runtime.cpp stand_in/shared_memory.cpp)
batchmm_compile_together(batchmm_on_stand_in)
batchmm_compile_together(cuda_stand_in)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_sources(cuda_stand_in PRIVATE stand_in/stack_switch.cpp)
  # It does not change shadow stacks, so the tests must not claim to work with them.
  set_source_files_properties(stand_in/stack_switch.cpp PROPERTIES COMPILE_OPTIONS -fcf-protection=none)
else()
  target_sources(cuda_stand_in PRIVATE ${PROJECT_SOURCE_DIR}/src/ascend/model/stack_switch.cpp)
endif()
add_library(stand_in_objects INTERFACE)
target_include_directories(stand_in_objects INTERFACE stand_in stand_in/include)
target_link_libraries(stand_in_objects INTERFACE batchmm_host_objects)
foreach(library IN LISTS runner ITEMS cuda_stand_in)
  target_include_directories(${library} PRIVATE stand_in stand_in/include)
  target_compile_options(${library} PRIVATE -O1)
  target_sources(stand_in_objects INTERFACE $<TARGET_OBJECTS:${library}>)
endforeach()

batchmm_add_cuda_tests(stand_in_tests stand_in_test.cpp)
target_link_libraries(stand_in_tests PRIVATE stand_in_objects)
set_target_properties(stand_in_tests PROPERTIES ENABLE_EXPORTS ON)
foreach(group kernels numerics streams stand_in)
  add_test(NAME cuda.${group} COMMAND stand_in_tests ${group}.)
endforeach()
set_property(TEST cuda.kernels PROPERTY COST 100)

# In place of the library, this gives the command and the Python package a GPU.
add_library(batchmm_with_stand_in SHARED)
set_target_properties(batchmm_with_stand_in PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(batchmm_with_stand_in PRIVATE stand_in_objects)
