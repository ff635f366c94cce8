#!/usr/bin/env bash
# Installs what is missing, builds what is needed, and runs `wavefuzz run` with these arguments.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

if [[ ! -e $build/builder.txt ]]; then
  list_build_needs
  install_packages
  fetch_emulator_headers
  configure "$build"
fi
cmake --build "$build" --target wavefuzz --parallel "$(nproc)" >&2 || exit 3
exec "$build/bin/wavefuzz" run "$@"
