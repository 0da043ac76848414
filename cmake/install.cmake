include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/batchmm)
install(TARGETS batchmm batchmm_ascend_model EXPORT batchmm-targets)
install(DIRECTORY include/batchmm TYPE INCLUDE)
install(EXPORT batchmm-targets NAMESPACE batchmm:: DESTINATION ${package_dir})

configure_file(cmake/batchmm-config.cmake.in batchmm-config.cmake @ONLY)
write_basic_package_version_file(batchmm-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/batchmm-config.cmake
              ${PROJECT_BINARY_DIR}/batchmm-config-version.cmake DESTINATION ${package_dir})

# Paths relative to the .pc file keep it right under `cmake --install --prefix`.
file(RELATIVE_PATH include_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(NPU_ARCH)
  set(device_libraries "-lbatchmm_card ")
endif()
if(BATCHMM_CUDA)
  get_directory_property(cuda_folder DIRECTORY src/cuda DEFINITION CUDAToolkit_LIBRARY_DIR)
  string(APPEND device_libraries "-L${cuda_folder} -Wl,-rpath,${cuda_folder} -lcudart_static -ldl -lrt ")
endif()
configure_file(cmake/batchmm.pc.in batchmm.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/batchmm.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
