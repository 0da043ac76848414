#!/usr/bin/env bash
# Usage: build.sh PRESET JOBS [TARGET...]
set -euo pipefail
cd "$(dirname "$0")/.."

source scripts/choose-compiler.sh
cmake --preset "$1" --log-level=WARNING
cmake --build "build/$1" --parallel "$2" --target "${3:-all}" "${@:4}"
