#!/usr/bin/env bash
# Usage: pip_installed.sh PYTHON DIST_DIR
# Installs the working tree as a user would, with only a compiler at hand, and runs the README's
# Python example. Leaves the sdist, and a wheel for PYTHON, in DIST_DIR.
set -euo pipefail
python=$(realpath "$1")
dist=$(realpath -m "$2")
cd "$(dirname "$0")/../.."
source scripts/choose-compiler.sh
work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH
export PIP_DISABLE_PIP_VERSION_CHECK=1

tests/build/copy_tree.sh "$work/source"
cd "$work"

awk '/^```python/ { inside = 1; next } inside && /^```/ { exit } inside' source/README.md >example.py
[[ -s example.py ]] || { echo "The README has no Python example" >&2; exit 1; }

# Each Python would otherwise ask for the compiler by a name of its own.
export CC=${CC:-gcc} CXX=${CXX:-g++}
# No CMake, Ninja or make is on this path, so pip must fetch what it needs.
mkdir bin
for tool in "$CC" "$CXX" ar as ld ranlib strip git uname; do
  if path=$(type -P "$tool"); then ln -sf "$path" bin/; fi
done
# The second build takes the library's objects from the first. For that, both must name their
# sources by the same relative paths.
ccache=$(type -P ccache)
bare_pip() {
  PATH=$work/bin TMPDIR=$work SKBUILD_BUILD_DIR=build/wheel CMAKE_CXX_COMPILER_LAUNCHER=$ccache \
    CCACHE_BASEDIR=$work CCACHE_DIR=${CCACHE_DIR:-$work/ccache} "$1/bin/python" -m pip --quiet "${@:2}"
}

install_and_run() {
  echo "Installing $2"
  bare_pip "$1" install "$2"
  "$1/bin/python" example.py
}

"$python" -m venv builder
builder/bin/python -m pip --quiet install build==1.6.1
builder/bin/python -m build --sdist --outdir dist source >sdist.log 2>&1 || { cat sdist.log; exit 1; }
# `pip install SDIST` is these two steps, and this way the wheel is kept.
bare_pip builder wheel --no-deps --wheel-dir dist dist/*.tar.gz
"$python" -m venv from-wheel
install_and_run from-wheel dist/*.whl
from-wheel/bin/python source/tests/build/distributions.py source dist/*.tar.gz dist/*.whl

# The system's Python, so that a second version is covered.
source/scripts/venv.sh from-git pip
install_and_run from-git "git+file://$work/source"

mkdir -p "$dist"
rm -f "$dist"/batchmm-*
cp dist/* "$dist"
