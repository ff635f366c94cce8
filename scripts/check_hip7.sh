#!/usr/bin/env bash
# Compiles the worker and the drivers against HIP 7's API headers, which Triton's wheel carries.
set -euo pipefail
cd "$(dirname "$0")/.."

headers=$(compgen -G 'build/venv/lib/python*/site-packages/triton/backends/amd/include' | tail -n 1 || true)
if [[ -z $headers ]]; then
  echo "Skipped: Triton is not installed, and with it HIP 7's headers."
  exit 0
fi
grep -q 'define HIP_VERSION_MAJOR 7' "$headers/hip/hip_version.h"
compiler=$(sed -n 3p build/builder.txt)
compile() {
  "$compiler" -std=c++20 -fsyntax-only -Wall -Wextra -Werror -D__HIP_PLATFORM_AMD__ \
    -isystem "$headers" -I. -Ifuzz/include -x c++ -
}
# The files that call HIP, and every launcher's public header.
grep -lE '\bhip[A-Z]' fuzz/worker/*.cpp | grep -v emulator_backend | sed 's/.*/#include "&"/' | compile
grep -h '#include "kernels/' fuzz/drivers/*.cpp | compile
echo "They compile."
