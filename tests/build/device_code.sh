#!/usr/bin/env bash
# Usage: device_code.sh COMPILER SOURCE_DIR
# The kernels are built here as C++20 for the host, but must stay within what CANN's compiler takes:
# C++17, and on the device nothing of the standard library but its integer types.
set -euo pipefail
compiler=$1
cd "$2/src"

# The device model's header needs C++20. As a system header, it is left out of these checks.
on_model=(-x c++ -std=c++20 -I. -isystem ../include -isystem ../include/batchmm/ascend_model)

dependencies=$("$compiler" "${on_model[@]}" -MM -w ascend/kernels/entries.hpp)
mapfile -t device_files < <(grep -o '[^ ]*\.hpp' <<<"$dependencies")
((${#device_files[@]} > 1))
if grep -HnP '^#include <(?!cstdint>)|^((?!//).)*std::(?!u?int\d+_t\b)' "${device_files[@]}"; then
  echo "these lines of device code use the standard library" >&2
  exit 1
fi

echo '#include "ascend/run/on_card.hpp"' |
  "$compiler" -x c++ -std=c++17 -pedantic-errors -I. -fsyntax-only -

# Only Clang can point out C++20 while it compiles C++20.
clang=$compiler
[[ $("$compiler" --version) == *clang* ]] || clang=$(command -v clang++-22) || {
  echo "without Clang, the kernels' own code was not checked for C++20"
  exit 0
}
"$clang" "${on_model[@]}" -Werror -Wpre-c++20-compat-pedantic -fsyntax-only - <<'END'
#define BATCHMM_LAUNCH(launcher, kind, kernel, ...) kernel(__VA_ARGS__)
#include "ascend/kernels/dispatch.hpp"
void instantiate(int launcher) { batchmm::ascend::kernels::launch(launcher, {}, {}); }
END
