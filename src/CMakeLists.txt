# Tests link these objects directly, to reach what the library hides. The first has all but those
# that the GPU's stand-in replaces.
add_library(batchmm_host_objects INTERFACE)
target_include_directories(batchmm_host_objects INTERFACE . ../include)
target_link_libraries(batchmm_host_objects INTERFACE OpenMP::OpenMP_CXX)
add_library(batchmm_objects INTERFACE)
target_link_libraries(batchmm_objects INTERFACE batchmm_host_objects)

add_library(batchmm)
add_library(batchmm::batchmm ALIAS batchmm)
target_include_directories(batchmm PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(batchmm INTERFACE cxx_std_20)
target_link_libraries(batchmm PRIVATE OpenMP::OpenMP_CXX)
batchmm_limit_exports(batchmm)
set_target_properties(batchmm PROPERTIES
  LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

function(batchmm_object_library name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  # Results are defined step by step, so the compiler may neither fuse nor reorder arithmetic.
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-fast-math;-ffp-contract=off>")
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

function(batchmm_add_objects name)
  batchmm_object_library(${name} ${ARGN})
  target_sources(batchmm PRIVATE $<TARGET_OBJECTS:${name}>)
  target_sources(batchmm_host_objects INTERFACE $<TARGET_OBJECTS:${name}>)
endfunction()

add_subdirectory(cpu/kernels)
add_subdirectory(ascend)
add_subdirectory(cuda)

batchmm_add_objects(batchmm_core
  problem/canonical.cpp
  problem/dtype.cpp
  problem/layout.cpp
  problem/problem.cpp
  einsum/equation.cpp
  einsum/lowering.cpp
  plan/reason.cpp
  plan/strategy.cpp
  cpu/buffers.cpp
  cpu/run/converter.cpp
  cpu/run/execute.cpp
  cpu/lane_form.cpp
  cpu/run/packed.cpp
  cpu/tiling.cpp
  cpu/kernels/dispatch.cpp
  cpu/rules/asw_basic.cpp
  cpu/rules/base.cpp
  cpu/rules/blocking.cpp
  cpu/rules/context.cpp
  cpu/rules/costs.cpp
  cpu/rules/dealing.cpp
  cpu/rules/feeding.cpp
  cpu/rules/full_load.cpp
  cpu/rules/iter_batch.cpp
  cpu/rules/k_zero.cpp
  cpu/rules/merge_batch.cpp
  cpu/rules/stream_k.cpp
  cpu/rules/table.cpp
  cpu/rules/to_mul.cpp
  cpu/runtime/host.cpp
  cpu/runtime/memory.cpp
  cpu/runtime/threads.cpp
  cpu/strategies/block_product.cpp
  cpu/strategies/copy.cpp
  cpu/strategies/feeder.cpp
  cpu/strategies/finishing.cpp
  cpu/strategies/integers.cpp
  cpu/strategies/job.cpp
  cpu/strategies/lanes.cpp
  cpu/strategies/spans.cpp
  cpu/strategies/tasks.cpp
  cpu/strategies/tile_cover.cpp
  report/ascend_profile.cpp
  report/ascend_record.cpp
  report/ascend_svg.cpp
  report/ascend_text.cpp
  report/ascend_tuning.cpp
  report/common.cpp
  report/cpu_plan.cpp
  report/cuda_plan.cpp
  report/launch_svg.cpp
  report/launch_text.cpp
  report/launch_trace.cpp
  report/svg.cpp
  api/batchmm.cpp
  api/c_api.cpp
  api/conversion.cpp
  api/device.cpp
  api/einsum.cpp
  api/gpu_plan.cpp
  api/profile.cpp
  api/recent_plans.cpp
  api/targets.cpp)
# The loops of integers.cpp inline all that they can see.
batchmm_compile_together(batchmm_core APART cpu/strategies/integers.cpp report/ascend_svg.cpp
  "cpu/rules/(asw_basic|base|full_load|k_zero|merge_batch|stream_k|to_mul).cpp")
target_compile_definitions(batchmm_core PRIVATE
  BATCHMM_VERSION="${PROJECT_VERSION}" BATCHMM_AVX512=$<BOOL:${BATCHMM_AVX512}>)
# Vectorised copies of small structs stall on the scalar stores that have just filled them.
target_compile_options(batchmm_core PRIVATE -fno-tree-slp-vectorize)
target_link_libraries(batchmm_core PRIVATE OpenMP::OpenMP_CXX)
