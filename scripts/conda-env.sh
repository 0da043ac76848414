#!/usr/bin/env bash
# Usage: conda-env.sh PREFIX PACKAGE...
# Installs conda-forge's packages into PREFIX, unless the last run installed the same.
set -euo pipefail
prefix=$(realpath -m "$1")
shift

stamp=$prefix/installed-packages.txt
[[ -f $stamp && $(<"$stamp") == "$*" ]] && exit

if ! installer=$(type -P micromamba || type -P mamba || type -P conda); then
  echo "This needs packages from conda-forge: install micromamba, mamba or conda (Miniforge has the last two), then run it again." >&2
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

echo "Installing into $prefix with ${installer##*/}, from conda-forge: $*"
"$installer" "$action" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
echo "$*" >"$stamp"
