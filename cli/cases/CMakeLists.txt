# What the command and the benchmark share: case tables, files, seeded operands and the check of a result.
find_package(fmt REQUIRED)
find_library(BATCHMM_CSV_LIBRARY csv REQUIRED)

add_library(batchmm_cases STATIC
  ascend_sum.cpp case.cpp check.cpp csv.cpp input_file.cpp outcomes.cpp output_file.cpp
  reference.cpp sheet.cpp summation.cpp table.cpp tensor.cpp text.cpp)
batchmm_compile_together(batchmm_cases APART output_file.cpp)
target_include_directories(batchmm_cases PUBLIC ..)
target_link_libraries(batchmm_cases PUBLIC batchmm::batchmm fmt::fmt PRIVATE ${BATCHMM_CSV_LIBRARY})
