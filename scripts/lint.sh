#!/usr/bin/env bash
# Usage: lint.sh PRESET JOBS
# Any warning from any linter is an error.
set -euo pipefail
cd "$(dirname "$0")/.."

git ls-files -z '*.c' '*.h' '*.cpp' '*.hpp' '*.asc' '*.cuh' | xargs -0 clang-format-16 --dry-run --Werror
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck

scripts/venv.sh build/ruff ruff==0.17.8
build/ruff/bin/ruff check --no-cache
build/ruff/bin/ruff format --no-cache --check
# mypy runs beside PyTorch, whose types it needs.
scripts/venv.sh build/torch --root-user-action=ignore mypy==2.5.0
build/torch/bin/python -m mypy --cache-dir=build/mypy

rm -rf "build/$1"
cmake --preset "$1" --log-level=WARNING
# The examples are a project of their own, so they are not in the compilation database.
clang-tidy-22 --quiet examples/*.cpp -- -std=c++20 -Iinclude -Iinclude/batchmm/ascend_model
clang-tidy-22 --quiet examples/first.c examples/aclnn/*.c -- -Iinclude -Iaclnn/include

# A file that is part of a unity file is checked there, and any other alone.
mapfile -t unities < <(find "build/$1" -path '*/unity/*.cpp' ! -name 'nanobind*')
united=$(cat /dev/null "${unities[@]}")
alone=()
while read -r file; do
  [[ $united == *"/$file\""* ]] || alone+=("$file")
done < <(git ls-files '*.c' '*.cpp' ':!examples')
printf '%s\0' "${unities[@]}" "${alone[@]}" | xargs -0 -n 1 -P "$2" clang-tidy-22 --quiet -p "build/$1"
