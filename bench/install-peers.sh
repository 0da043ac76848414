#!/bin/bash
# Installs the benchmark's peers from conda-forge into PREFIX. Distributions' versions are often
# older than the CPU, and would lose for that reason alone. PyTorch has an environment of its own
# (scripts/install-torch.sh), because its MKL would capture OpenBLAS's symbols.
set -euo pipefail

if [[ $# -ne 1 ]]; then
  echo "usage: $0 PREFIX" >&2
  exit 2
fi

packages=(
  'onednn>=3.13=omp*'
  # OpenBLAS's OpenMP build would replace libgomp with LLVM's runtime for every peer.
  'openblas>=0.3.34=pthreads*'
  '_openmp_mutex=*=*_gnu'
  'libxsmm>=2'
  # NumPy runs on OpenBLAS, as its wheels do.
  'numpy>=2.5' 'libblas=*=*openblas'
  # PyTorch's version of Python, so that one build of batchmm's module serves both.
  python=3.13 ml_dtypes nanobind
)
# conda-forge's libxsmm needs glibc 2.38. On an older system its contender runs on this newer one.
glibc=$(getconf GNU_LIBC_VERSION)
if ! printf '%s\n' 2.38 "${glibc#glibc }" | sort --check=quiet --version-sort; then
  packages+=('sysroot_linux-64>=2.38')
fi
exec "$(dirname "$0")/../scripts/conda-env.sh" "$1" "${packages[@]}"
