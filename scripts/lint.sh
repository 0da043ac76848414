#!/usr/bin/env bash
# Usage: lint.sh JOBS
# Any warning from any linter is an error.
set -euo pipefail
cd "$(dirname "$0")/.."

git ls-files -z '*.c' '*.h' '*.cpp' '*.hpp' '*.asc' | xargs -0 clang-format-16 --dry-run --Werror
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck

[[ -x build/ruff/bin/pip ]] || /usr/bin/python3 -m venv build/ruff
build/ruff/bin/pip install --quiet --disable-pip-version-check ruff==0.17.8
build/ruff/bin/ruff check --no-cache
build/ruff/bin/ruff format --no-cache --check

cmake --preset lint --log-level=WARNING
# The examples are a project of their own, so they are not in the compilation database.
clang-tidy-16 --quiet examples/*.cpp -- -std=c++20 -Iinclude -Iinclude/batchmm/ascend_model
clang-tidy-16 --quiet examples/first.c -- -Iinclude
git ls-files -z '*.c' '*.cpp' ':!examples' | xargs -0 -n 1 -P "$1" clang-tidy-16 --quiet -p build/lint
