#!/usr/bin/env bash
# Usage: copy_tree.sh FOLDER
# Makes FOLDER a repository of the working tree. Unlike a clone it has the uncommitted changes too,
# and git never doubts its owner.
set -euo pipefail
copy=$(realpath -m "$1")
cd "$(dirname "$0")/../.."

mkdir -p "$copy"
git ls-files -z --cached --others --exclude-standard |
  tar --create --null --files-from=- --ignore-failed-read |
  tar --extract --no-same-owner --directory="$copy"
cd "$copy"
git init --quiet
git add --all
git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false \
  commit --quiet --no-verify --message=Copy
