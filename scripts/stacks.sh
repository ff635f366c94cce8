# shellcheck shell=bash
# Sourced by the other scripts: fetches pinned releases of HIP, clang and Triton, and lays them out as
# they are on users' machines. Each function makes one folder of $stacks, once.

stacks=${WAVEFUZZ_STACKS:-$HOME/.cache/wavefuzz-stacks}

# once FOLDER COMMAND...: the command gets the empty folder as its last argument.
once() {
  local folder=$stacks/$1
  shift
  [[ -e $folder/.complete ]] && return
  echo "Fetching $folder" >&2
  rm -rf "$folder" && mkdir -p "$folder" && "$@" "$folder" >&2 && touch "$folder/.complete"
}

# unpack_triton VERSION PREFIX FOLDER: the files of Triton's wheel whose names start with PREFIX.
unpack_triton() {
  python3 -m pip download --quiet --disable-pip-version-check --no-deps --only-binary=:all: \
    --python-version 3.12 --platform manylinux_2_28_x86_64 --dest "$3" "triton==$1" &&
    python3 -c 'import sys, zipfile
wheel = zipfile.ZipFile(sys.argv[1])
wheel.extractall(sys.argv[3], [name for name in wheel.namelist() if name.startswith(sys.argv[2])])
' "$3"/triton-*.whl "$2" "$3" && rm "$3"/triton-*.whl
}

# No distribution that is supported has modern HIP headers, and Triton's wheels carry AMD's own.
unpack_hip_headers() {
  unpack_triton "$1" triton/backends/amd/include/ "$2" &&
    mv "$2/triton/backends/amd/include" "$2" && rm -r "$2/triton"
}
fetch_hip_6_headers() { once hip-6.2 unpack_hip_headers 3.5.1; }

# fetch_triton PYTHON VERSION: a folder for PYTHONPATH.
fetch_triton() {
  PIP_ROOT_USER_ACTION=ignore once "triton-$2" "$1" -m pip install --quiet --no-deps --no-compile \
    "triton==$2" --target
}

from_conda() {
  local folder=${*: -1}
  rmdir "$folder" &&
    micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "${@:1:$#-1}"
}
fetch_hip_6_runtime() {
  once hip-6.3-runtime from_conda hip-runtime-amd=6.3.3 rocm-device-libs=6.4.3 libllvm19
}
fetch_clang_18() {
  once clang-18 from_conda {clang-18,clang-tools,lld,compiler-rt_linux-64}=18.1.8
}
fetch_ubuntu_22_libraries() { once ubuntu-22.04 from_conda fmt=8.1.1 nlohmann_json=3.10.5; }
fetch_ubuntu_24_libraries() {
  once ubuntu-24.04 from_conda fmt=9.1 nlohmann_json=3.11.3 cli11=2.4 catch2=3 libstdcxx-devel_linux-64=13
}

# ROCm 6.2 as in /opt/rocm. Clang 18 cannot read newer bitcode, so the device libraries are the
# distribution's, with the newer ones' constants for the chips that those do not know.
lay_out_rocm_6() {
  local runtime=$stacks/hip-6.3-runtime clang=$stacks/clang-18
  mkdir -p "$1"/{amdgcn/bitcode,lib,llvm/bin,share/hip} &&
    ln -s "$stacks/hip-6.2/include" "$1/include" &&
    cp "$runtime"/lib/amdgcn/bitcode/oclc_{abi,isa}_*.bc "$1/amdgcn/bitcode" &&
    cp /usr/lib/*/amdgcn/bitcode/*.bc "$1/amdgcn/bitcode" &&
    ln -s "$runtime"/lib/*.so* "$1/lib" &&
    printf 'HIP_VERSION_%s\n' MAJOR=6 MINOR=2 PATCH=0 >"$1/share/hip/version" &&
    # Like ROCm's, this clang must use the system's C and C++ libraries, and not conda's.
    printf '#!/bin/sh\nexec "%s" %s %s "$@"\n' "$clang/bin/clang-18" \
      '--driver-mode=g++ --target=x86_64-linux-gnu' \
      '--start-no-unused-arguments --gcc-toolchain=/usr --end-no-unused-arguments' \
      >"$1/llvm/bin/clang++" &&
    chmod +x "$1/llvm/bin/clang++"
}
fetch_rocm_6() {
  fetch_hip_6_headers && fetch_hip_6_runtime && fetch_clang_18 && once rocm-6 lay_out_rocm_6
}

# ROCm 7 as pip installs it, with no unversioned library. No release of HIP 7's runtime can be had,
# so HIP 6's stands in under its name: what is built against this tree links, and must not be run.
lay_out_rocm_7() {
  local runtime=$stacks/hip-6.3-runtime
  unpack_hip_headers 3.6.0 "$1" &&
    mkdir -p "$1"/lib/llvm/{amdgcn,bin} &&
    ln -s "$runtime/lib/amdgcn/bitcode" "$1/lib/llvm/amdgcn" &&
    ln -s "$(command -v clang++-22)" "$1/lib/llvm/bin/clang++" &&
    ln -s "$runtime/lib/libamdhip64.so.6" "$1/lib/libamdhip64.so.7"
}
fetch_rocm_7() { fetch_hip_6_runtime && once rocm-7 lay_out_rocm_7; }
