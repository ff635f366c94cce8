#!/usr/bin/env bash
# The linters. Run scripts/test.sh first: clang-tidy reads its build, and it installs ruff and mypy.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$root"

for tool in "clang-format-$llvm" "clang-tidy-$llvm" shellcheck; do
  has_command "$tool" || missing+=("$tool")
done
install_packages

git ls-files -z '*.cpp' '*.hpp' '*.h' '*.hip' | xargs -0 "clang-format-$llvm" --dry-run --Werror
git ls-files -z '*.sh' '*/rocm_commands/*' .ci/run | xargs -0 shellcheck --external-sources
build/venv/bin/ruff check
build/venv/bin/ruff format --check
build/venv/bin/mypy
build/venv/bin/mypy scripts
build/venv/bin/python scripts/tidy.py "clang-tidy-$llvm"
echo "The linters found nothing, after $SECONDS s."
