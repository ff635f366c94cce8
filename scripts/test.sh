#!/usr/bin/env bash
# Installs what is missing, builds for every device that has a toolchain here, and runs every test.
# Arguments go to CMake.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$root"

list_build_needs
has_file include/catch2 || missing+=(catch2)
python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
has_command chromium || has_command chromium-browser || optional+=(chromium)
has_command slurmctld || optional+=(slurmctld slurmd slurm-client munge)
install_packages
fetch_emulator_headers

step() { printf '\n== %s (after %d s)\n' "$1" "$SECONDS"; }
jobs=$(nproc)
options=(-DWAVEFUZZ_TESTS=ON "-DWAVEFUZZ_WERROR=${WAVEFUZZ_WERROR:-OFF}")
# Where there is no ROCm, a tree that is shaped like one tests more than the distribution's HIP would.
has_stacks=false
if ! has_rocm && has_command micromamba; then
  fetch_rocm_6
  has_stacks=true
  options+=("-DROCM_PATH=$stacks/rocm-6")
fi
options+=("$@")

step "Building"
configure "$build" "${options[@]}"
{
  scripts/setup_python.sh
  for release in 3.4.0 3.9.0; do fetch_triton "$build/venv/bin/python" "$release"; done
} &
python_setup=$!
cmake --build "$build" --parallel "$jobs"
wait "$python_setup"

step "Unit tests"
ctest --test-dir "$build" --output-on-failure --parallel "$jobs"

# The tests of whole campaigns often wait, so this gets the time that they leave.
sanitized_tests() {
  renice -n 19 "$BASHPID" >/dev/null
  if "$has_stacks"; then
    scripts/matrix.sh --quick rocm-6 rocm-7
  else
    echo "Skipped other stacks: they need micromamba, and a machine without ROCm."
  fi
  configure "$build/sanitized" "${options[@]}" -DWAVEFUZZ_SANITIZE=ON -DWAVEFUZZ_NVIDIA=OFF
  cmake --build "$build/sanitized" --target host-tests --parallel "$jobs"
  ctest --test-dir "$build/sanitized" --output-on-failure --parallel "$jobs"
}
sanitized_tests >"$build/sanitized.log" 2>&1 &
sanitizing=$!
status=0

step "The command line, and Python"
WAVEFUZZ_NO_BUILD=1 "$build/venv/bin/python" -m pytest -q \
  --numprocesses "$jobs" --dist loadfile tests/cli tests/python || status=$?

step "Builds against other stacks, and unit tests under ASan and UBSan"
wait "$sanitizing" || status=$?
cat "$build/sanitized.log"
exit "$status"
