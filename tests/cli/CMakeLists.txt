find_package(GTest REQUIRED)
find_program(BATCHMM_PYTEST NAMES pytest-3 pytest REQUIRED)

add_executable(cli_test ascend_check_test.cpp check_test.cpp inputs_test.cpp
  verification_test.cpp "${PROJECT_SOURCE_DIR}/cli/full_load/verification.cpp")
batchmm_compile_together(cli_test)
target_include_directories(cli_test PRIVATE ..)
target_link_libraries(cli_test PRIVATE batchmm_command GTest::gtest_main)
# These tests are quick to run and slow to optimise.
target_compile_options(cli_test PRIVATE -O0)
add_test(NAME cli.units COMMAND cli_test)

add_executable(batchmm_idle idle_plan.cpp "${PROJECT_SOURCE_DIR}/cli/main.cpp")
target_link_libraries(batchmm_idle PRIVATE batchmm_command)
# A static library brings its own Plan::run along; the first definition wins.
target_link_options(batchmm_idle PRIVATE LINKER:--allow-multiple-definition)

add_test(NAME cli.end_to_end
  COMMAND "${BATCHMM_PYTEST}" -q -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}"
  "--ignore=${CMAKE_CURRENT_SOURCE_DIR}/test_manual.py")
add_test(NAME cli.manual
  COMMAND "${BATCHMM_PYTEST}" -q -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}/test_manual.py")
# The longest tests start first, so that none is left to run alone at the end.
set_property(TEST cli.end_to_end cli.manual PROPERTY COST 100)
set_property(TEST cli.end_to_end cli.manual PROPERTY ENVIRONMENT
  "BATCHMM=$<TARGET_FILE:batchmm_cli>"
  "FULL_LOAD=$<TARGET_FILE:full_load>"
  "BATCHMM_IDLE=$<TARGET_FILE:batchmm_idle>"
  "STAND_IN_LIBRARY=$<$<BOOL:${BUILD_SHARED_LIBS}>:$<TARGET_FILE:batchmm_with_stand_in>>"
  "HAS_CUDA=$<BOOL:${BATCHMM_CUDA}>"
  "SANITIZERS=${BATCHMM_SANITIZERS}"
  "KMP_WARNINGS=0"  # LLVM's OpenMP would add lines to the errors that the tests count.
  "OMP_WAIT_POLICY=passive"
  "PYTHONDONTWRITEBYTECODE=1")
