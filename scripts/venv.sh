#!/usr/bin/env bash
# Usage: venv.sh FOLDER PIP_ARGUMENT...
# Installs with pip into a virtual environment, which is made first if need be.
set -euo pipefail

if [[ ! -x $1/bin/pip ]]; then
  # The system's Python is the one that install-packages.sh has given venv and headers.
  "$(type -P /usr/bin/python3 || echo python3)" -m venv "$1"
fi
"$1/bin/python" -m pip install --quiet --disable-pip-version-check "${@:2}"
