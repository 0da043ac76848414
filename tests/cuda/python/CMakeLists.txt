# The Python package alone, for another Python, on a library that is already built.
cmake_minimum_required(VERSION 3.22)
project(batchmm_on_stand_in LANGUAGES CXX)

add_library(batchmm::batchmm SHARED IMPORTED)
set_target_properties(batchmm::batchmm PROPERTIES
  IMPORTED_LOCATION ${LIBRARY}
  INTERFACE_COMPILE_FEATURES cxx_std_20
  INTERFACE_INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/../../../include)
include(../../../cmake/unity.cmake)
add_subdirectory(../../../python python)
