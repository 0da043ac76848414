# The race: a driver, and one program for each contender so that no two share a library or a thread.
set(BATCHMM_PEERS "" CACHE PATH "Where bench/install-peers.sh put the peers")
get_filename_component(peers "${BATCHMM_PEERS}" ABSOLUTE BASE_DIR "${PROJECT_SOURCE_DIR}")
if(NOT EXISTS "${peers}/installed-packages.txt")
  message(FATAL_ERROR "Run bench/install-peers.sh PREFIX, then configure with -DBATCHMM_PEERS=PREFIX")
endif()

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(bench_protocol STATIC protocol.cpp)
target_include_directories(bench_protocol PUBLIC .)
target_link_libraries(bench_protocol PUBLIC batchmm_cases PRIVATE nlohmann_json::nlohmann_json)

add_executable(race
  driver/duels.cpp driver/main.cpp driver/process.cpp driver/random_cases.cpp driver/report.cpp
  driver/results.cpp driver/roster.cpp)
batchmm_compile_together(race)
target_link_libraries(race PRIVATE bench_protocol CLI11::CLI11)

add_library(bench_contender STATIC
  contenders/batch.cpp contenders/heat.cpp contenders/main.cpp contenders/operands.cpp)
batchmm_compile_together(bench_contender)
target_link_libraries(bench_contender PUBLIC bench_protocol OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})

add_custom_target(bench)
add_dependencies(bench race)

function(add_contender name source)
  add_executable(contender-${name} contenders/${source})
  target_link_libraries(contender-${name} PRIVATE bench_contender)
  add_dependencies(bench contender-${name})
endfunction()

add_contender(batchmm batchmm.cpp)
if(BATCHMM_ACLNN)
  add_contender(aclnn aclnn.cpp)
  target_link_libraries(contender-aclnn PRIVATE batchmm_cann)
endif()

foreach(name peak stream)
  add_contender(${name} ${name}.cpp)
  target_compile_options(contender-${name} PRIVATE -O3 -march=native -ffp-contract=fast)
endforeach()

# A peer's process takes libstdc++ and libgomp from its prefix too, as its package expects.
# CMake warns of that if it is given the library's path, hence the plain flags. With
# --disable-new-dtags the search path holds for indirect dependencies too.
function(add_peer name source prefix library)
  add_contender(${name} ${source})
  target_include_directories(contender-${name} SYSTEM PRIVATE "${prefix}/include")
  target_link_libraries(contender-${name} PRIVATE -l${library})
  target_link_options(contender-${name} PRIVATE
    "-L${prefix}/lib" "LINKER:-rpath,${prefix}/lib,--disable-new-dtags")
endfunction()

add_peer(onednn onednn.cpp "${peers}" dnnl)
add_peer(openblas openblas.cpp "${peers}" openblas)
add_peer(libxsmm libxsmm.cpp "${peers}" xsmm)

# install-peers.sh adds a glibc only where the system's is too old for libxsmm.
file(GLOB loader "${peers}/*/sysroot/lib64/ld-linux-*.so.?")
if(loader)
  cmake_path(GET loader PARENT_PATH glibc)
  target_link_options(contender-libxsmm PRIVATE
    "LINKER:--dynamic-linker=${loader},-rpath,${glibc},--allow-shlib-undefined")
endif()

# Both prefixes have Python 3.13, for which the package must be built too.
function(add_python_contender name prefix)
  add_peer(${name} python.cpp "${prefix}" python3.13)
  target_include_directories(contender-${name} SYSTEM PRIVATE "${prefix}/include/python3.13")
  target_compile_definitions(contender-${name} PRIVATE
    PYTHON_PROGRAM="${prefix}/bin/python" PYTHON_MODULE="on_${name}"
    CONTENDERS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/contenders"
    PACKAGE_FOLDER="${PROJECT_BINARY_DIR}/python")
  add_dependencies(contender-${name} _native)
endfunction()

set(BATCHMM_TORCH "" CACHE PATH "Where scripts/install-torch.sh put PyTorch")
if(BATCHMM_PYTHON)
  add_python_contender(numpy "${peers}")
  if(BATCHMM_TORCH)
    get_filename_component(torch "${BATCHMM_TORCH}" ABSOLUTE BASE_DIR "${PROJECT_SOURCE_DIR}")
    add_python_contender(torch "${torch}")
  endif()
endif()
