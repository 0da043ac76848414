find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
include(GNUInstallDirs)

add_subdirectory(cases)

# All of the command but main(), so that tests can link it.
add_library(batchmm_command STATIC
  arguments.cpp chip_file.cpp commands.cpp comparison.cpp console.cpp job.cpp memory.cpp
  npy/header.cpp npy/reader.cpp operands.cpp profiler/call.cpp profiler/notation.cpp
  profiler/table.cpp profiler/times.cpp profiler_report.cpp render.cpp render_columns.cpp
  render_json.cpp report.cpp run.cpp table_command.cpp table_printer.cpp table_summary.cpp
  target.cpp timing.cpp units.cpp)
batchmm_compile_together(batchmm_command APART arguments.cpp chip_file.cpp)
target_link_libraries(batchmm_command
  PUBLIC batchmm_cases
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
# Optimising these parsers takes longer than all that they will ever parse.
set_source_files_properties(arguments.cpp chip_file.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(batchmm_cli main.cpp)
target_link_libraries(batchmm_cli PRIVATE batchmm_command)
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(batchmm_cli PROPERTIES
  OUTPUT_NAME batchmm
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
  INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
install(TARGETS batchmm_cli)

add_subdirectory(full_load)
