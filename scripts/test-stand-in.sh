#!/usr/bin/env bash
# Usage: test-stand-in.sh PREFIX BUILD
# Runs the GPU's Python tests without a GPU, in the environment that install-torch.sh has made, on
# the library that the tests in BUILD have linked to their stand-in for CUDA.
set -euo pipefail
python=$(realpath "$1")/bin/python
library=$(realpath "$2")/tests/cuda/libbatchmm_with_stand_in.so
cd "$(dirname "$0")/.."

source scripts/choose-compiler.sh
"$python" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore \
  -r tests/cuda/python/requirements.txt
cmake -S tests/cuda/python -B build/stand-in -G Ninja --log-level=WARNING \
  -DPython_EXECUTABLE="$python" -DLIBRARY="$library"
cmake --build build/stand-in
STAND_IN_LIBRARY=$library PYTHONPATH=build/stand-in/python PYTHONDONTWRITEBYTECODE=1 \
  "$python" -m pytest -q -p no:cacheprovider tests/cuda/python
