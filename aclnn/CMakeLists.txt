# CANN's four library names are links to one library with a name of its own, so a program that was
# built with them can never load a real CANN by mistake, nor the other way round.
add_library(batchmm_cann SHARED
  src/conversions.cpp src/data_type.cpp src/descriptors.cpp src/device.cpp src/einsum.cpp
  src/executor.cpp src/matmuls.cpp src/memory.cpp src/operand.cpp src/product.cpp
  src/profile_log.cpp src/status.cpp src/target.cpp)
batchmm_compile_together(batchmm_cann)
target_include_directories(batchmm_cann PUBLIC include)
target_link_libraries(batchmm_cann PRIVATE batchmm::batchmm)
batchmm_limit_exports(batchmm_cann)

set(cann_dir lib/batchmm/cann)
set(cann_libraries ${PROJECT_BINARY_DIR}/cann/lib64)
file(RELATIVE_PATH cann_to_lib ${CMAKE_INSTALL_PREFIX}/${cann_dir}/lib64 ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(batchmm_cann PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY ${cann_libraries}
  INSTALL_RPATH $ORIGIN/${cann_to_lib})

install(TARGETS batchmm_cann DESTINATION ${cann_dir}/lib64)
install(DIRECTORY include DESTINATION ${cann_dir})
file(MAKE_DIRECTORY ${cann_libraries})
foreach(name ascendcl nnopbase opapi_math opapi_nn)
  file(CREATE_LINK libbatchmm_cann.so ${cann_libraries}/lib${name}.so SYMBOLIC)
  install(FILES ${cann_libraries}/lib${name}.so DESTINATION ${cann_dir}/lib64)
endforeach()
