#!/usr/bin/env bash
# Builds each portable program by itself with the given compiler, runs it, and prints its output.
# On any device, that should equal expected.txt. From the repository's root:
#
#   tests/emulator/portable/run.sh hipcc
#   tests/emulator/portable/run.sh nvcc -x cu -arch=sm_90 -Ikernels/nvidia
set -euo pipefail
export LC_ALL=C

here=$(dirname "$0")
programs=$(mktemp -d)
trap 'rm -rf "$programs"' EXIT
basename -s .hip "$here"/*.hip | xargs -P "$(nproc)" -I{} "$@" -std=c++17 "$here/{}.hip" -o "$programs/{}"
for program in "$programs"/*; do
  "$program"
done
