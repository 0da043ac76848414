#!/usr/bin/env bash
# Usage: exports.sh LIBRARY...
# A shared library exports its public names, and nothing else.
set -euo pipefail
public='^(batchmm_|[aA]cl|(typeinfo (name )?for |vtable for )?batchmm::(ascend::model::)?[A-Za-z_]+(::[^:]+)?([([]|$))'
private='batchmm::(cpu|cuda|report|aclnn|einsum_lowering|Problem|Canonical)\b'
symbols=$(nm --dynamic --defined-only --demangle --just-symbols "$@" | grep -v ':$' | grep .)
grep -q batchmm_matmul <<<"$symbols"
if grep -vE "$public" <<<"$symbols" || grep -E "$private" <<<"$symbols"; then
  echo "these symbols are exported, but are not public" >&2
  exit 1
fi
