find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NOMINSIZE NB_SUPPRESS_WARNINGS
  src/cupy.cpp src/module.cpp src/numpy.cpp src/plans.cpp src/product.cpp src/torch.cpp)
batchmm_compile_together(_native)
if(TARGET nanobind-static)
  batchmm_compile_together(nanobind-static)
endif()
target_link_libraries(_native PRIVATE batchmm::batchmm)
# Debian links its own NumPy's headers, which may be of version 1, into Python's include folder.
target_include_directories(_native SYSTEM BEFORE PRIVATE ${Python_NumPy_INCLUDE_DIRS})
# Two copies of the library in one process must not take each other's symbols.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
if(SKBUILD)
  install(TARGETS _native LIBRARY DESTINATION batchmm COMPONENT python)
  return()
endif()

# With this build folder on PYTHONPATH, the package imports without being installed.
set(package ${CMAKE_CURRENT_BINARY_DIR}/batchmm)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS batchmm/*.py)
foreach(source ${sources})
  cmake_path(GET source PARENT_PATH folder)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${CMAKE_CURRENT_BINARY_DIR}/${source} SYMBOLIC)
endforeach()
