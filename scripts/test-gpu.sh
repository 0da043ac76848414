#!/usr/bin/env bash
# Usage: test-gpu.sh [FOLDER]
# On a machine with an NVIDIA GPU: builds, tests, runs compute-sanitizer, and races cuBLAS and
# PyTorch. It installs nothing. Each step has a time limit, a log in FOLDER, and a line in the
# summary, and one that fails does not stop the others.
set -uo pipefail
logs=$(realpath -m "${1:-$(dirname "$0")/../build/gpu/logs}")
cd "$(dirname "$0")/.." && mkdir -p "$logs" && : >"$logs/summary.txt" || exit

# step NAME SECONDS COMMAND...
step() {
  local name=$1 limit=$2 start=$SECONDS outcome=passed
  shift 2
  timeout "$limit" "$@" >"$logs/$name.log" 2>&1 || outcome="FAILED with status $?"
  [[ $outcome == passed ]] || tail -n 30 "$logs/$name.log"
  echo "$name: $outcome, in $((SECONDS - start)) of $limit s" | tee -a "$logs/summary.txt"
  [[ $outcome == passed ]]
}

python=$(type -P python3)
tests=build/gpu/tests/cuda/gpu_tests
export PYTHONPATH=$PWD/build/gpu/python PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1
# BUILD_SECONDS suits 16 cores; a smaller host needs more.
seconds=${BUILD_SECONDS:-165}

step configure 30 cmake -S . -B build/gpu -DBATCHMM_CUDA=ON -DBATCHMM_CLI=OFF -DBATCHMM_ACLNN=OFF \
  -DBATCHMM_PYTHON=OFF -DPython_EXECUTABLE="$python" || exit
step build "$seconds" cmake --build build/gpu --parallel "$(nproc)" --target batchmm gpu_tests || exit
# Only the Python package needs nanobind and NumPy, so without them the C++ tests still run.
step package "$((seconds / 3))" sh -c \
  "cmake -B build/gpu -DBATCHMM_PYTHON=ON && cmake --build build/gpu --parallel $(nproc) --target _native"

step tests 60 "$tests" &
# Only a process of its own starts the pool and cuBLAS within a capture.
step first-capture 60 "$tests" streams.a_captured &
step python 60 "$python" -m pytest -q -p no:cacheprovider tests/cuda/python &
wait
# Some tests provoke errors from CUDA on purpose.
sanitizer=(compute-sanitizer --error-exitcode 1 --report-api-errors no --tool)
step memcheck 130 "${sanitizer[@]}" memcheck "$tests" &
step racecheck 130 "${sanitizer[@]}" racecheck "$tests" kernels.any_tiling &
step racecheck-strategies 130 "${sanitizer[@]}" racecheck "$tests" numerics.a_nan &
step synccheck 130 "${sanitizer[@]}" synccheck "$tests" kernels.any_tiling &
wait
step race 150 "$python" bench/cuda/race.py --strategies --csv "$logs/race.csv" && cat "$logs/race.log"

cat "$logs/summary.txt"
! grep -q FAILED "$logs/summary.txt"
