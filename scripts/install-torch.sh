#!/usr/bin/env bash
# Usage: install-torch.sh PREFIX
# conda-forge's PyTorch is a fraction of the size of PyPI's, which brings CUDA along.
set -euo pipefail

# On an older Python, conda-forge has only older versions of PyTorch.
exec "$(dirname "$0")/conda-env.sh" "$1" python=3.13 pip pytorch-cpu=2.14 numpy ml_dtypes opt_einsum
