#!/usr/bin/env bash
# Usage: kernel_symbols.sh OBJECT...
# The linker keeps one copy of each inline function. If an object compiled for AVX-512 offered one
# that other code uses too, a CPU without AVX-512 could be given it.
set -euo pipefail
symbols=$(nm --defined-only --extern-only "$@" | awk '$2 ~ /^[TW]$/ { print $3 }')
[[ -n $symbols ]]
# Mangled names: anything in an instruction set's own namespace, and the entry point.
if grep -Ev '^_ZZ*NK?7batchmm3cpu(4avx2|6avx512|11avx512_bf16|10kernel_set)' <<<"$symbols"; then
  echo "these functions are compiled for a wide instruction set but shared with other code" >&2
  exit 1
fi
