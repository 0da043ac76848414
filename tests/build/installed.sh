#!/usr/bin/env bash
# Usage: installed.sh SOURCE_DIR BUILD_DIR
# Installs the build, then builds and runs the examples against it as a user would.
set -euo pipefail
source_dir=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
expected="c[0] = 6"

cmake --install "$2" --prefix "$work/prefix"
"$work/prefix/bin/batchmm" run 2x3 3x4

cmake -S "$source_dir/examples" -B "$work/build" -DCMAKE_PREFIX_PATH="$work/prefix"
cmake --build "$work/build"
[[ $("$work/build/first_cpp") == "$expected" && $("$work/build/first_c") == "$expected" ]]
[[ $("$work/build/own_kernel") == "y is right"*axpy*bottleneck* ]]

mkdir "$work/c-only"
cat >"$work/c-only/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.22)
project(first LANGUAGES C)
find_package(batchmm REQUIRED)
add_executable(first "$source_dir/examples/first.c")
target_link_libraries(first PRIVATE batchmm::batchmm)
END
cmake -S "$work/c-only" -B "$work/c-only/build" -DCMAKE_PREFIX_PATH="$work/prefix"
cmake --build "$work/c-only/build"
[[ $("$work/c-only/build/first") == "$expected" ]]

PKG_CONFIG_PATH=$(dirname "$(find "$work/prefix" -name batchmm.pc)")
export PKG_CONFIG_PATH
read -ra flags < <(pkg-config --static --cflags --libs batchmm)
"${CC:-cc}" -std=c99 -pedantic -Werror "$source_dir/examples/first.c" "${flags[@]}" -o "$work/first"
"${CXX:-c++}" -std=c++20 -Werror "$source_dir/examples/first.cpp" "${flags[@]}" -o "$work/first++"
for program in first first++; do
  [[ $(LD_LIBRARY_PATH=$(pkg-config --variable=libdir batchmm) "$work/$program") == "$expected" ]]
done

cann=$work/prefix/lib/batchmm/cann
if [[ -e $2/cann ]]; then
  cann_flags=(-Wall -Wextra -pedantic -Werror "-I$cann/include" "-I$cann/include/aclnn")
  while read -r header; do
    echo "#include \"$header\"" >"$work/header"
    "${CC:-cc}" -x c -std=c99 -fsyntax-only "${cann_flags[@]}" -include stddef.h "$work/header"
    "${CXX:-c++}" -x c++ -std=c++11 -fsyntax-only "${cann_flags[@]}" "$work/header"
  done < <(find "$cann/include" -name '*.h' -printf '%P\n')
  "${CC:-cc}" -std=c99 "${cann_flags[@]}" "$source_dir/examples/aclnn/attention_scores.c" -o "$work/scores" \
    "-L$cann/lib64" -lascendcl -lnnopbase -lopapi_math -lopapi_nn
  for target in cpu 950pr; do
    scores=$(BATCHMM_TARGET=$target LD_LIBRARY_PATH=$cann/lib64 "$work/scores")
    [[ $scores == "scores[0][0] = 7 -95 -95.5" ]]
  done
  # Nothing of CANN's may lie where a compiler or a loader looks by default.
  [[ -z $(find "$work/prefix" -path "$cann" -prune -o \( -name '*acl*' -o -name 'libopapi*' \) -print) ]]

  # The manual's commands as they stand, except that this build takes the place of compiling anew.
  commands=$(awk '/^    / { print; seen = 1; next } seen { exit }' "$source_dir/docs/aclnn.md")
  mkdir "$work/clone"
  find "$source_dir" -mindepth 1 -maxdepth 1 ! -name build -exec ln -s -t "$work/clone" {} +
  cd "$work/clone"
  bash -ec "${commands%% && cmake --build build && *}"
  rm -r build
  ln -s "$2" build
  shown=$(HOME=$work PATH=$work/.local/bin:$PATH bash -ec "${commands#* && cmake --build build && }")
  [[ $shown == *"$scores"*"$scores"*tuned* ]]
fi

# The README shows the C++ example whole.
[[ $(<"$source_dir/README.md") == *"$(<"$source_dir/examples/first.cpp")"* ]]
