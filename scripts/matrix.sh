#!/usr/bin/env bash
# Usage: matrix.sh [--quick] [STACK...]
# Builds against each stack of docs/install.md, or those named, in build/matrix. Run scripts/test.sh
# first. --quick, as in CI, optimizes no host code and builds kernels for gfx942 alone.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$root"

options=(-DWAVEFUZZ_WERROR=ON -DWAVEFUZZ_NVIDIA=OFF -DWAVEFUZZ_GPU_DEFECTS=OFF -DWAVEFUZZ_UNIT_SIZE=0)
if [[ ${1:-} == --quick ]]; then
  shift
  # The last -O wins, and a launcher is the only way to come after a target's own.
  options+=(-DWAVEFUZZ_AMD_ARCHITECTURES=gfx942 '-DCMAKE_CXX_COMPILER_LAUNCHER=sh;-c;exec "$@" -O0;sh')
fi
operators=(fuzz/drivers/*.cpp)
operators=("${operators[@]##*/}")
operators=("${operators[@]%.cpp}")
amd_parts=(amd-python amd-doctor "${operators[@]/#/amd-kernels-}" "${operators[@]/#/amd-driver-}")

make_parts() { cmake --build "$folder" --parallel "${JOBS:-$(nproc)}" --target "$@" | { grep -v '^\[' || true; }; }

# The emulator's own tests, with the headers and device libraries that the folder was configured for.
test_emulator() {
  make_parts emulator_tests
  ctest --test-dir "$folder" --output-on-failure --tests-regex '^emulator$'
}

# ROCm 6.2's headers and clang 18 for kernels and host code, with Ubuntu 22.04's libraries.
stack_rocm-6() {
  [[ -d /usr/include/c++/11 ]] || missing+=(libstdc++-11-dev)
  install_packages
  fetch_rocm_6
  fetch_ubuntu_22_libraries
  configure "$folder" "${options[@]}" -DROCM_PATH="$stacks/rocm-6" -DWAVEFUZZ_EMULATOR=OFF \
    -DCMAKE_CXX_COMPILER="$stacks/rocm-6/llvm/bin/clang++" -DCMAKE_PREFIX_PATH="$stacks/ubuntu-22.04" \
    -DCMAKE_CXX_FLAGS=--gcc-install-dir=/usr/lib/gcc/x86_64-linux-gnu/11
  make_parts wavefuzz "${amd_parts[@]}"
}

# HIP 7.1's headers and clang 22, laid out as pip installs ROCm.
stack_rocm-7() {
  fetch_rocm_7
  ROCM_PATH='' ROCM_HOME=$stacks/rocm-7 configure "$folder" "${options[@]}" -DWAVEFUZZ_EMULATOR=OFF
  make_parts "${amd_parts[@]}"
}

# The emulator, as a node with ROCm 7 gets it.
stack_emulator-7() {
  fetch_rocm_7
  configure "$folder" "${options[@]}" -DROCM_PATH="$stacks/rocm-7" -DWAVEFUZZ_AMD=OFF
  make_parts wavefuzz
  "$folder/bin/wavefuzz" doctor --device emulator
}

stack_ubuntu-24.04() {
  fetch_rocm_6
  fetch_ubuntu_24_libraries
  local prefix=$stacks/ubuntu-24.04 headers
  headers=$(compgen -G "$prefix/lib/gcc/*/13*/include/c++")
  configure "$folder" "${options[@]}" -DROCM_PATH="$stacks/rocm-6" -DWAVEFUZZ_EMULATOR=OFF \
    -DWAVEFUZZ_TESTS=ON -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_EXE_LINKER_FLAGS="-L$prefix/lib" \
    -DCMAKE_CXX_FLAGS="-nostdinc++ -isystem $headers -isystem $headers/x86_64-conda-linux-gnu"
  make_parts wavefuzz amd-python reference-tests
  ctest --test-dir "$folder" --output-on-failure --tests-regex '^reference$'
}

# What scripts/fuzz.sh sets up where there is no ROCm: the distribution's HIP, and fetched headers for
# the emulator.
stack_distribution() {
  fetch_hip_6_headers
  configure "$folder" "${options[@]}" -DROCM_PATH=/usr -DWAVEFUZZ_TESTS=ON
  make_parts emulator-worker amd-worker amd-doctor "${operators[@]/#/amd-kernels-}"
  test_emulator
}

stack_triton() {
  local release
  for release in ${TRITON_RELEASES:-3.4.0 3.5.1 3.6.0 3.7.1 3.8.0 3.9.0}; do
    echo "Triton $release"
    fetch_triton "$build/venv/bin/python" "$release"
    PYTHONPATH=$stacks/triton-$release WAVEFUZZ_NO_BUILD=1 "$build/venv/bin/python" -m pytest -q \
      tests/python/test_triton.py
  done
}

(($# > 0)) || set -- rocm-6 rocm-7 emulator-7 ubuntu-24.04 distribution triton
for stack; do
  if ! declare -F "stack_$stack" >/dev/null; then
    echo "There is no stack $stack; these are: $(compgen -A function stack_ | cut -c 7- | xargs)" >&2
    exit 2
  fi
done
if ! has_command micromamba; then
  echo "This needs micromamba, to fetch other compilers and libraries from conda-forge." >&2
  exit 3
fi
for stack; do
  folder=$build/matrix/$stack began=$SECONDS
  "stack_$stack"
  echo "$stack passed, in $((SECONDS - began)) s."
done
