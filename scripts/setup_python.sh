#!/usr/bin/env bash
# Makes build/venv, with all that the Python tests, ruff and mypy need.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=$PWD/build/venv
cmp -s scripts/setup_python.sh "$venv/made-by" && exit

rm -rf "$venv"
packages=(triton==3.6.0 flydsl==0.5.0 fbgemm-gpu-cpu==1.5.0 pytest pytest-xdist hypothesis ruff==0.17.8 mypy==2.5.0 scikit-build-core)
# PyPI's PyTorch brings gigabytes of CUDA libraries. conda-forge has a build without them.
if command -v micromamba >/dev/null; then
  micromamba create --quiet --yes --prefix "$venv" --channel conda-forge \
    python=3.12 'pytorch=2.10.0=cpu_generic*' numpy pip
else
  python3 -m venv "$venv"
  packages+=(torch==2.10.0 numpy)
fi
PIP_ROOT_USER_ACTION=ignore "$venv/bin/python" -m pip install --quiet --no-compile "${packages[@]}"
# The model of AMD's matrix cores. The tests need none of its dependencies but PyTorch.
PIP_ROOT_USER_ACTION=ignore "$venv/bin/python" -m pip install --quiet --no-deps mmasim==2.1.1
# The tests start Python many times, and a worker writes no bytecode.
"$venv/bin/python" -m compileall -qq "$venv"/lib/python3*/site-packages/{triton,_pytest} || true
cp scripts/setup_python.sh "$venv/made-by"
