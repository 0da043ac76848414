find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(library_tests
  support/oracle.cpp
  support/reference.cpp
  support/tensor.cpp
  library/kernels_test.cpp)
target_include_directories(library_tests PRIVATE .)
target_compile_options(library_tests PRIVATE -O1 -ffp-contract=off)
target_link_libraries(library_tests PRIVATE batchmm_objects GTest::gmock GTest::gtest_main)
# Tests run side by side, where threads that spin while they wait would starve one another.
gtest_discover_tests(library_tests NO_PRETTY_VALUES PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)

add_subdirectory(cli)
