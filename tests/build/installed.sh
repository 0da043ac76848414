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

PKG_CONFIG_PATH=$(dirname "$(find "$work/prefix" -name batchmm.pc)")
export PKG_CONFIG_PATH
read -ra flags < <(pkg-config --static --cflags --libs batchmm)
"${CC:-cc}" -std=c99 -pedantic -Werror "$source_dir/examples/first.c" "${flags[@]}" -o "$work/first"
[[ $(LD_LIBRARY_PATH=$(pkg-config --variable=libdir batchmm) "$work/first") == "$expected" ]]

# The README shows the C++ example whole.
[[ $(<"$source_dir/README.md") == *"$(<"$source_dir/examples/first.cpp")"* ]]
