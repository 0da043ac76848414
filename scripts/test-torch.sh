#!/usr/bin/env bash
# Usage: test-torch.sh PREFIX WHEEL
# Runs the PyTorch tests on the wheel, in the environment that install-torch.sh has made.
set -euo pipefail
python=$(realpath "$1")/bin/python
wheel=$(realpath "$2")
cd "$(dirname "$0")/.."

install=("$python" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore)
"${install[@]}" -r tests/python/torch/requirements.txt
"${install[@]}" --force-reinstall --no-deps "$wheel"
PYTHONDONTWRITEBYTECODE=1 "$python" -m pytest -q -p no:cacheprovider tests/python/torch
