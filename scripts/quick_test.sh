#!/usr/bin/env bash
# After an edit: rebuilds the emulator's side of build/, and runs the engine's unit tests and a few
# tests of each verb. Arguments name other tests for pytest. Run scripts/test.sh once before.
set -euo pipefail
cd "$(dirname "$0")/.."
cmake --build build --target wavefuzz emulator-worker emulator-python engine-tests
build/tests/engine-tests
(($# > 0)) || set -- -m quick tests/cli tests/python
WAVEFUZZ_NO_BUILD=1 build/venv/bin/python -m pytest -q --numprocesses "$(nproc)" --dist loadfile "$@"
