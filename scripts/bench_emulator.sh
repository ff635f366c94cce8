#!/usr/bin/env bash
# Workgroups of a 256-thread reduction for each second of CPU time: on the emulator, and on
# Oclgrind if that is installed.
# Run scripts/fuzz.sh or scripts/test.sh first.
set -euo pipefail
export LC_ALL=C
cd "$(dirname "$0")/.."

compiler=build/lib/wavefuzz/emulator/hipemu-cc
if [[ ! -x $compiler ]]; then
  echo "The emulator is not built. Run scripts/fuzz.sh first." >&2
  exit 3
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$compiler" -std=c++17 -O2 tests/emulator/bench/reduce.hip -o "$scratch/reduce"
cp tests/emulator/bench/reduce.cl "$scratch"
cd "$scratch"

# oclgrind_seconds GROUPS [OPTION]
oclgrind_seconds() {
  local threads=$((256 * $1)) TIMEFORMAT='%U %S'
  printf '%s\n' reduce.cl sum_by_tree "$threads 1 1" "256 1 1" \
    "<size=$((4 * threads)) fill=1>" "<size=4 fill=0 dump>" >reduce.sim
  { time oclgrind-kernel --num-threads 1 "${@:2}" reduce.sim >result 2>&1; } 2>seconds
  grep -q "= $threads\$" result || { cat result >&2 && return 1; }
  awk '{ print $1 + $2 }' seconds
}

# The difference between two runs leaves out the time that Oclgrind takes to compile.
oclgrind_rate() {
  local few many
  few=$(oclgrind_seconds 1 "$@") && many=$(oclgrind_seconds 501 "$@") || return 1
  awk "BEGIN { printf \"%.0f\", 500 / ($many - $few) }"
}

# emulator_rate KERNEL CHECKS: the median of five runs.
emulator_rate() {
  for _ in 1 2 3 4 5; do HIPEMU_CHECKS=$2 ./reduce "$1" || return 1; done | sort -n | sed -n 3p
}

row() { printf '%-32s %12s %14s %8s\n' "$@"; }
rates() { row "$@" "$(awk "BEGIN { printf \"%.1f\", $2 / $3 }")"; }

shuffles=$(emulator_rate shuffles bounds)
shuffles_checked=$(emulator_rate shuffles all)
tree=$(emulator_rate tree bounds)
tree_checked=$(emulator_rate tree all)
row "workgroups a second" bounds "with checkers" cost
rates "emulator, by shuffles" "$shuffles" "$shuffles_checked"
rates "emulator, by tree" "$tree" "$tree_checked"

if ! command -v oclgrind-kernel >/dev/null; then
  echo "Install the package oclgrind to compare with it." >&2
  exit 0
fi
oclgrind=$(oclgrind_rate)
oclgrind_checked=$(oclgrind_rate --data-races)
rates "Oclgrind, by tree" "$oclgrind" "$oclgrind_checked"
row "emulator / Oclgrind, by tree" $((tree / oclgrind)) $((tree_checked / oclgrind_checked))
