#!/usr/bin/env bash
# Usage: run.sh FUZZER [LIBFUZZER OPTION...]
# For example: tests/fuzz/run.sh build/sanitize/tests/fuzz/fuzz_npy -max_total_time=600
# Starts from the seeds, and leaves any input that fails in the current folder.
set -euo pipefail
corpus=$(mktemp -d)
trap 'rm -rf "$corpus"' EXIT
# The product's own reports and messages are closed off; the fuzzer's still show.
OMP_NUM_THREADS=${OMP_NUM_THREADS:-1} "$1" -close_fd_mask=3 -timeout=20 -max_len=2048 "${@:2}" \
  "$corpus" "$(dirname "$0")/seeds/${1##*/fuzz_}"
