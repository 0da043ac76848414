# shellcheck shell=bash
# To be sourced. Ubuntu 22.04's default compiler is too old, so install-packages.sh puts GCC 12
# beside it.
if [[ -z ${CXX:-} && $(g++ -dumpversion | cut -d. -f1) -lt 12 ]]; then
  export CC=gcc-12 CXX=g++-12
fi
