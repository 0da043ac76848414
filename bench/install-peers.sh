#!/bin/bash
# Installs the benchmark's peers from conda-forge into PREFIX. Distributions' versions are often
# older than the CPU, and would lose for that reason alone.
set -euo pipefail

if [[ $# -ne 1 ]]; then
  echo "usage: $0 PREFIX" >&2
  exit 2
fi
prefix=$(realpath -m "$1")

packages=(
  'onednn>=3.13=omp*'
  # OpenBLAS's OpenMP build would replace libgomp with LLVM's runtime for every peer.
  'openblas>=0.3.34=pthreads*'
  '_openmp_mutex=*=*_gnu'
  'libxsmm>=2'
)
# conda-forge's libxsmm needs glibc 2.38. On an older system its contender runs on this newer one.
glibc=$(getconf GNU_LIBC_VERSION)
if ! printf '%s\n' 2.38 "${glibc#glibc }" | sort --check=quiet --version-sort; then
  packages+=('sysroot_linux-64>=2.38')
fi

stamp=$prefix/installed-peers.txt
if [[ -f $stamp && $(<"$stamp") == "${packages[*]}" ]]; then
  echo "The peers are already in $prefix"
  exit
fi

if ! installer=$(type -P micromamba || type -P mamba || type -P conda); then
  echo "The peers come from conda-forge: install micromamba, mamba or conda (Miniforge has the last two), then run this again." >&2
  exit 1
fi

# `create` would offer to delete what is there, and --yes would accept.
if [[ -d $prefix/conda-meta ]]; then
  action=install
elif [[ -e $prefix ]] && ! rmdir "$prefix" 2>/dev/null; then
  echo "$prefix is neither an empty folder nor a conda environment." >&2
  exit 2
else
  action=create
fi

echo "Installing into $prefix with ${installer##*/}, from conda-forge: ${packages[*]}"
"$installer" "$action" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}"
echo "${packages[*]}" >"$stamp"
