batchmm_add_objects(batchmm_ascend
  chips/chip.cpp
  kernel_params.cpp
  operation.cpp
  overrides.cpp
  schedule.cpp
  tiling_key.cpp
  usage.cpp
  rules/asw_basic.cpp
  rules/base.cpp
  rules/batch_groups.cpp
  rules/block_search.cpp
  rules/full_load.cpp
  rules/iter_batch.cpp
  rules/iter_batch_basic.cpp
  rules/iter_batch_broadcast.cpp
  rules/k_zero.cpp
  rules/l1_tile.cpp
  rules/l2_bypass.cpp
  rules/merge_batch.cpp
  rules/needs.cpp
  rules/retile.cpp
  rules/stream_k.cpp
  rules/table.cpp
  rules/to_mul.cpp
  run/estimate.cpp
  run/execute.cpp
  run/nz.cpp
  run/on_model.cpp
  run/program.cpp
  run/sweep.cpp
  tune/advice.cpp
  tune/candidates.cpp
  tune/search.cpp)
batchmm_compile_together(batchmm_ascend
  APART "rules/(asw_basic|base|full_load|iter_batch.*|k_zero|merge_batch|stream_k|to_mul).cpp")

if(NPU_ARCH)
  # A library of its own: CANN's compiler then links it and brings the runtime that it needs, and
  # its kernels cannot be confused with the model's copies, which are hidden in batchmm.
  add_library(batchmm_card SHARED run/card.asc)
  target_include_directories(batchmm_card PRIVATE ${PROJECT_SOURCE_DIR}/src)
  # CANN's package adds this from CMAKE_ASC_ARCHITECTURES, in the versions that know that variable.
  if(NOT CMAKE_ASC_FLAGS MATCHES "--npu-arch=")
    target_compile_options(batchmm_card PRIVATE --npu-arch=${NPU_ARCH})
  endif()
  set_target_properties(batchmm_card PROPERTIES EXPORT_NAME card)
  target_link_libraries(batchmm PRIVATE batchmm_card)
  target_link_libraries(batchmm_host_objects INTERFACE batchmm_card)
  set_property(TARGET batchmm APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  install(TARGETS batchmm_card EXPORT batchmm-targets)
else()
  target_sources(batchmm_ascend PRIVATE run/no_card.cpp)
endif()

batchmm_add_objects(batchmm_model
  model/core.cpp
  model/fiber.cpp
  model/flags.cpp
  model/global_memory.cpp
  model/launch.cpp
  model/machine.cpp
  model/memory.cpp
  model/pipes.cpp
  model/races.cpp
  model/calls/call.cpp
  model/calls/copies.cpp
  model/calls/fixpipe.cpp
  model/calls/mmad.cpp
  model/calls/sync.cpp
  model/calls/vector.cpp)
batchmm_compile_together(batchmm_model)
target_link_libraries(batchmm_model PRIVATE OpenMP::OpenMP_CXX)
# Apart, since the GPU's stand-in has its own.
batchmm_object_library(batchmm_stack_switch model/stack_switch.cpp)
target_sources(batchmm PRIVATE $<TARGET_OBJECTS:batchmm_stack_switch>)
target_sources(batchmm_objects INTERFACE $<TARGET_OBJECTS:batchmm_stack_switch>)

# Linking this makes "kernel_operator.h" the device model's.
add_library(batchmm_ascend_model INTERFACE)
add_library(batchmm::ascend_model ALIAS batchmm_ascend_model)
set_target_properties(batchmm_ascend_model PROPERTIES EXPORT_NAME ascend_model)
target_link_libraries(batchmm_ascend_model INTERFACE batchmm)
target_include_directories(batchmm_ascend_model INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/batchmm/ascend_model>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/batchmm/ascend_model>)
target_include_directories(batchmm_ascend PRIVATE ${PROJECT_SOURCE_DIR}/include/batchmm/ascend_model)
target_include_directories(batchmm_host_objects INTERFACE ${PROJECT_SOURCE_DIR}/include/batchmm/ascend_model)
# A fault names its kernel's file from the top of the source tree.
target_compile_options(batchmm_ascend PRIVATE -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
