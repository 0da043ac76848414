#!/usr/bin/env bash
# Multiplies two .npy files, shows shapes that take different strategies, and then plans,
# profiles and runs on a model of an Ascend chip. full_load must lie beside BATCHMM_BINARY.
set -euo pipefail

if [[ $# -ne 2 ]]; then
  echo "usage: $0 BATCHMM_BINARY WORK_DIR" >&2
  exit 2
fi
batchmm=$(realpath "$1")
mkdir -p "$2"
cd "$2"

show() {
  echo "\$ batchmm $*"
  "$batchmm" "$@"
  echo
}

echo "Making a.npy and b.npy in $PWD, as products of random matrices."
"$batchmm" run 48x128x16 48x16x64 --seed 1 --repeat 0 -o a.npy >/dev/null
"$batchmm" run 48x64x16 48x16x128 --seed 2 --repeat 0 -o b.npy >/dev/null
echo
show run a.npy b.npy -o c.npy

echo "Why it took that strategy:"
show plan a.npy b.npy

echo "Other shapes take other strategies:"
cat >shapes.csv <<'TABLE'
name,a,b,trans_a,trans_b
empty sum,64x128x0,64x0x128,0,0
outer products,256x64x1,256x1x64,0,0
long dots,16x200000,200000x16,1,0
4x4 poses,20000x4x4,20000x4x4,0,0
attention,48x128x128,48x128x64,0,0
attention scores,48x128x64,48x64x128,0,1
shared weights,256x64,64x32768,0,0
large,2x1024x1024,2x1024x1024,0,0
TABLE
show run --cases shapes.csv --columns

echo "The same planner gives an Ascend 950PR's decisions, with no card or toolkit:"
show plan 64x197x64 64x64x197 --dtype f16 --trans-b --target 950pr --svg cores.svg
echo "$PWD/cores.svg shows which core takes which tile."
echo

echo "A model of the chip runs the Ascend C kernels, and predicts their pipe times:"
show profile 64x197x64 64x64x197 --dtype f16 --trans-b --svg pipes.svg

echo "Keeping A in L1, beside plain double buffering:"
echo "\$ full_load 64 256 9000"
"$(dirname "$batchmm")/full_load" 64 256 9000
