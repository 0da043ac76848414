#!/usr/bin/env bash
# Usage: install-packages.sh GROUP...
# Installs whichever of the groups' Debian or Ubuntu packages are missing.
set -euo pipefail

declare -A groups=(
  [build]="g++ cmake ninja-build libcli11-dev libfmt-dev nlohmann-json3-dev libcsv-dev"
  [test]="libgtest-dev libgmock-dev python3-pytest python3-numpy pkg-config qemu-user"
  [arm]="g++-12-aarch64-linux-gnu googletest qemu-user"
  [python]="python3-dev python3-venv"
  [package]="ccache git"
  [clang]="clang-22 libclang-rt-22-dev libomp-22-dev llvm-22"
  [lint]="clang-format-16 clang-tidy-22 shellcheck git"
)
wanted=()
for group in "$@"; do
  read -ra packages <<<"${groups[$group]}"
  wanted+=("${packages[@]}")
done

if ! type -P apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu, so nothing is installed. Needed: ${wanted[*]}"
  exit
fi

install_missing() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt-get: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

install_missing "${wanted[@]}"
if [[ -z ${CXX:-} && $(g++ -dumpversion | cut -d. -f1) -lt 12 ]]; then
  install_missing g++-12
fi
