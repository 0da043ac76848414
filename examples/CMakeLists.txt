# A project of its own, which uses an installed batchmm.
cmake_minimum_required(VERSION 3.22)
project(batchmm_examples LANGUAGES C CXX)
find_package(batchmm REQUIRED)

add_executable(first_cpp first.cpp)
target_link_libraries(first_cpp PRIVATE batchmm::batchmm)

add_executable(first_c first.c)
target_link_libraries(first_c PRIVATE batchmm::batchmm)

add_executable(own_kernel own_kernel.cpp)
target_link_libraries(own_kernel PRIVATE batchmm::ascend_model)
