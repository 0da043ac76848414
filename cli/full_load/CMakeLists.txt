add_executable(full_load arguments.cpp eligibility.cpp main.cpp verification.cpp)
batchmm_compile_together(full_load APART arguments.cpp)
target_link_libraries(full_load PRIVATE batchmm_command CLI11::CLI11)
set_target_properties(full_load PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
# As for the command's own parser.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
