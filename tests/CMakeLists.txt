if(CMAKE_CROSSCOMPILING)
  # Debian and Ubuntu install the source beside the host's library.
  add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL)
  foreach(library gtest gmock gtest_main)
    target_compile_options(${library} PRIVATE -O0)
  endforeach()
else()
  find_package(GTest REQUIRED)
endif()
include(GoogleTest)

add_library(test_support OBJECT support/oracle.cpp support/reference.cpp support/tensor.cpp)
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_compile_options(test_support PUBLIC -ffp-contract=off)
target_link_libraries(test_support PUBLIC batchmm_objects GTest::gmock)

add_executable(library_tests
  library/conversion_test.cpp
  library/einsum_test.cpp
  library/fiber_test.cpp
  library/integers_test.cpp
  library/invariance_test.cpp
  library/kernels_test.cpp
  library/numerics_test.cpp
  library/operands_test.cpp
  library/packed_test.cpp)
target_link_libraries(library_tests PRIVATE test_support GTest::gtest_main)
# The tests' own loops are short, and take longer to optimise than to run. But fiber_test.cpp needs
# its values in registers.
target_compile_options(library_tests PRIVATE -O0)
set_source_files_properties(library/fiber_test.cpp PROPERTIES COMPILE_OPTIONS -O2)
# Tests run side by side, where threads that spin while they wait would starve one another.
gtest_discover_tests(library_tests NO_PRETTY_VALUES PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)

# An emulator runs only the tests of the CPU's kernels and of the fibers.
if(CMAKE_CROSSCOMPILING)
  batchmm_compile_together(test_support)
  batchmm_compile_together(library_tests APART library/fiber_test.cpp)
  return()
endif()

target_sources(test_support PRIVATE support/fork.cpp support/on_model.cpp)
batchmm_compile_together(test_support)
target_sources(library_tests PRIVATE
  library/ascend_kernels_test.cpp
  library/ascend_plans_test.cpp
  library/ascend_profile_test.cpp
  library/ascend_properties_test.cpp
  library/ascend_test.cpp
  library/ascend_tuning_test.cpp
  library/balance_test.cpp
  library/cuda_planner_test.cpp
  library/extremes_test.cpp
  library/huge_test.cpp
  library/known_faults_test.cpp
  library/manual_test.cpp
  library/model_compute_test.cpp
  library/model_device_test.cpp
  library/model_faults_test.cpp
  library/model_memory_test.cpp
  library/model_order_test.cpp
  library/model_timing_test.cpp
  library/planner_test.cpp
  library/runtime_test.cpp)
batchmm_compile_together(library_tests
  APART library/cuda_planner_test.cpp library/fiber_test.cpp library/manual_test.cpp)

include(manual_snippets.cmake)
batchmm_copy_snippets(${CMAKE_CURRENT_BINARY_DIR}/manual snippets)
set_source_files_properties(library/manual_test.cpp PROPERTIES
  COMPILE_DEFINITIONS MANUAL_SNIPPETS=${snippets} INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/manual)

# These two give the figures in docs/profiling.md.
foreach(tool calibrate tune_sample)
  add_executable(${tool} calibration/${tool}.cpp)
  target_link_libraries(${tool} PRIVATE test_support)
endforeach()

if(BATCHMM_ACLNN)
  add_executable(aclnn_tests aclnn/threads_test.cpp support/fork.cpp)
  target_include_directories(aclnn_tests PRIVATE .)
  target_compile_options(aclnn_tests PRIVATE -O0)
  target_link_libraries(aclnn_tests PRIVATE batchmm_cann GTest::gmock GTest::gtest_main)
  gtest_discover_tests(aclnn_tests NO_PRETTY_VALUES PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
endif()

add_executable(c_api_test library/c_api_test.c)
target_compile_definitions(c_api_test PRIVATE EXPECTED_VERSION="${PROJECT_VERSION}")
target_link_libraries(c_api_test PRIVATE batchmm::batchmm)
add_test(NAME c_api COMMAND c_api_test)

get_property(wide_objects GLOBAL PROPERTY batchmm_wide_objects)
if(wide_objects)
  add_test(NAME build.kernel_symbols
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build/kernel_symbols.sh ${wide_objects})
endif()
if(BUILD_SHARED_LIBS)
  add_test(NAME build.exports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build/exports.sh
    $<TARGET_FILE:batchmm> $<$<BOOL:${BATCHMM_ACLNN}>:$<TARGET_FILE:batchmm_cann>> COMMAND_EXPAND_LISTS)
endif()
add_test(NAME build.device_code
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build/device_code.sh ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR})
add_test(NAME build.folders COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/build/folders.py ${PROJECT_SOURCE_DIR})
add_test(NAME build.installed
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build/installed.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
set_property(TEST build.installed PROPERTY ENVIRONMENT
  CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER} CFLAGS=${CMAKE_C_FLAGS} CXXFLAGS=${CMAKE_CXX_FLAGS})

if(BATCHMM_PYTHON)
  # The interpreter keeps much of its own memory until it ends.
  if(BATCHMM_SANITIZER_RUNTIME)
    set(preload LD_PRELOAD=${BATCHMM_SANITIZER_RUNTIME}:libstdc++.so.6 LSAN_OPTIONS=detect_leaks=0)
  endif()
  # FindPython's variables are local to the folder that calls it.
  get_directory_property(python DIRECTORY ../python DEFINITION Python_EXECUTABLE)
  add_test(NAME python.numpy COMMAND ${python} -m pytest -q --capture=sys -p no:cacheprovider
    ${CMAKE_CURRENT_SOURCE_DIR}/python --ignore=${CMAKE_CURRENT_SOURCE_DIR}/python/torch)
  set_property(TEST python.numpy PROPERTY ENVIRONMENT
    PYTHONPATH=${PROJECT_BINARY_DIR}/python PYTHONDONTWRITEBYTECODE=1 OMP_WAIT_POLICY=passive ${preload})
  set_property(TEST python.numpy PROPERTY COST 100)
  if(BATCHMM_ACLNN)
    add_test(NAME aclnn COMMAND ${python} -m pytest -q --capture=sys -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/aclnn)
    set_property(TEST aclnn PROPERTY ENVIRONMENT
      BATCHMM=$<TARGET_FILE:batchmm_cli> CANN_LIBRARIES=$<TARGET_FILE_DIR:batchmm_cann>
      PYTHONPATH=${PROJECT_BINARY_DIR}/python PYTHONDONTWRITEBYTECODE=1 OMP_WAIT_POLICY=passive ${preload})
    set_property(TEST aclnn PROPERTY COST 100)
  endif()
endif()

add_subdirectory(cli)
add_subdirectory(cuda)
if(BATCHMM_FUZZERS)
  add_subdirectory(fuzz)
endif()
