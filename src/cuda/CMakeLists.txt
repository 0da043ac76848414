batchmm_add_objects(batchmm_cuda_plans
  blas_calls.cpp
  params_of.cpp
  passes.cpp
  plan.cpp
  tiling.cpp
  rules/blas_costs.cpp
  rules/costs.cpp
  rules/merge_batch.cpp
  rules/table.cpp
  rules/tiles.cpp)
batchmm_compile_together(batchmm_cuda_plans)

# Adds the object libraries that run plans, and lists them in `libraries`. `gpu_header` has the
# kernels' intrinsics. The tests build the same sources again, for their stand-in.
function(batchmm_add_cuda_runner name gpu_header cublas_file libraries)
  set(folder ${PROJECT_SOURCE_DIR}/src/cuda)
  batchmm_object_library(${name} ${folder}/run/blas.cpp ${folder}/run/cublas.cpp
    ${folder}/run/device.cpp ${folder}/run/execute.cpp ${folder}/run/queue.cpp)
  target_compile_definitions(${name} PRIVATE BATCHMM_CUBLAS_FILE=${cublas_file})
  set(all ${name})
  foreach(element float double bf16 f16)
    batchmm_object_library(${name}_${element} ${folder}/kernels/instantiate.cpp)
    target_compile_definitions(${name}_${element} PRIVATE
      BATCHMM_ELEMENT=${element} BATCHMM_GPU_HEADER="${gpu_header}")
    list(APPEND all ${name}_${element})
  endforeach()
  set(${libraries} ${all} PARENT_SCOPE)
endfunction()

if(BATCHMM_CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
  set_source_files_properties(kernels/instantiate.cpp PROPERTIES LANGUAGE CUDA)
  batchmm_add_cuda_runner(batchmm_cuda cuda/kernels/nvidia.cuh
    \"libcublas.so.${CUDAToolkit_VERSION_MAJOR}\" runner)
  # The path lets cuBLAS be found when it is first needed.
  set(needed CUDA::cudart_static ${CMAKE_DL_LIBS} -Wl,-rpath,${CUDAToolkit_LIBRARY_DIR})
  foreach(library IN LISTS runner)
    target_link_libraries(${library} PRIVATE ${needed})
    target_compile_options(${library} PRIVATE
      "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;-Xptxas=--warn-on-local-memory-usage>")
  endforeach()
  target_link_libraries(batchmm PRIVATE ${needed})
  target_link_libraries(batchmm_objects INTERFACE ${needed})
else()
  set(runner batchmm_no_cuda)
  batchmm_object_library(${runner} run/no_cuda.cpp)
endif()
foreach(library IN LISTS runner)
  target_sources(batchmm PRIVATE $<TARGET_OBJECTS:${library}>)
  target_sources(batchmm_objects INTERFACE $<TARGET_OBJECTS:${library}>)
endforeach()
