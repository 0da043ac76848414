# Coverage guides the fuzzers through all that reads input or plans, but not through the kernels.
foreach(library batchmm_core batchmm_ascend batchmm_cuda_plans batchmm_cases batchmm_command batchmm_cann)
  target_compile_options(${library} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
endforeach()

foreach(name npy table chip einsum c_api aclnn)
  add_executable(fuzz_${name} ${name}.cpp)
  target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_${name} PRIVATE batchmm_command batchmm_cann)
  add_test(NAME fuzz.${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:fuzz_${name}> -seed=1 -runs=3000)
endforeach()
