#!/usr/bin/env bash
# Installs what a build needs. The other scripts source it for its functions.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034  # For the scripts that source this one.
build=$root/build
# In the order of emulator/cmake/Rocm.cmake.
rocm=${ROCM_PATH:-${ROCM_HOME:-$(rocm-sdk path --root 2>/dev/null || echo /opt/rocm)}}
llvm=22
# shellcheck source=scripts/stacks.sh
source "$root/scripts/stacks.sh"

has_command() { PATH=$PATH:/usr/sbin command -v "$1" >/dev/null; }

# In the usual places, or under CMAKE_PREFIX_PATH, as a module system leaves it.
has_file() {
  local prefix prefixes
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}" "$root/vendor" /usr/local /usr; do
    compgen -G "$prefix/$1" >/dev/null && return
  done
  return 1
}

has_rocm() { [[ $rocm != /usr && -e $rocm/include/hip/hip_runtime.h ]]; }
has_llvm_files() { has_file "lib/llvm-$1/include/llvm/IR/Module.h"; }
has_libfuzzer() { has_file "lib/llvm-$1/lib/clang/*/lib/*/libclang_rt.fuzzer_no_main*"; }
has_modern_hip() {
  grep -qsE 'HIP_VERSION_MAJOR ([6-9]|[1-9][0-9])' {"$rocm",/usr}/include/hip/hip_version.h
}

missing=()   # The build cannot do without these.
optional=()  # Without these, one device or some tests are left out.

list_build_needs() {
  has_command cmake || missing+=(cmake)
  has_command patch || missing+=(patch)
  has_command ninja || has_command make || missing+=(ninja-build)
  has_command ninja || optional+=(ninja-build)
  has_file include/eigen3/Eigen/Core || missing+=(libeigen3-dev)
  has_file include/fmt/format.h || missing+=(libfmt-dev)
  has_file include/nlohmann/json.hpp || missing+=(nlohmann-json3-dev)
  has_file include/CLI/CLI.hpp || missing+=(libcli11-dev)
  has_file include/dlpack/dlpack.h || optional+=(libdlpack-dev)
  # ROCm brings its own clang and HIP. Only the emulator needs more.
  if has_rocm; then
    has_command "clang++-$llvm" || optional+=("clang-$llvm")
    has_libfuzzer "$llvm" || optional+=("libclang-rt-$llvm-dev")
    has_llvm_files "$llvm" || optional+=("llvm-$llvm-dev")
    return
  fi

  local version=$llvm
  if [[ ${CXX:-} =~ clang\+\+-([0-9]+)$ ]]; then version=${BASH_REMATCH[1]}; fi
  has_command "clang++-$version" || missing+=("clang-$version")
  has_libfuzzer "$version" || missing+=("libclang-rt-$version-dev")
  has_command "clang-offload-bundler-$version" || missing+=("clang-tools-$version")
  has_command "ld.lld-$version" || missing+=("lld-$version")
  has_file include/hip/hip_runtime.h || missing+=(libamdhip64-dev)
  has_file "lib/*/amdgcn/bitcode/ockl.bc" || missing+=(rocm-device-libs)
  has_llvm_files "$version" || optional+=("llvm-$version-dev")
  has_modern_hip || python3 -c 'import pip' 2>/dev/null || optional+=(python3-pip)
}

install_packages() {
  local packages=("${missing[@]}") unknown=() as_root=() package
  ((${#missing[@]} + ${#optional[@]} > 0)) || return 0
  if ((EUID != 0)); then as_root=(sudo); fi
  if has_command apt-get && { ((EUID == 0)) || { has_command sudo && sudo -v; }; } &&
    "${as_root[@]}" apt-get update -qq >&2; then
    # One package that this distribution lacks would keep apt from installing any.
    for package in "${optional[@]}"; do
      if apt-cache show "$package" &>/dev/null; then packages+=("$package"); else unknown+=("$package"); fi
    done
    ((${#packages[@]} == 0)) || echo "Installing with apt: ${packages[*]}" >&2
    # Runlevel 1 keeps a package from starting its daemon; the tests start their own.
    if "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive RUNLEVEL=1 \
      apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null; then
      missing=() optional=("${unknown[@]}")
      ((${#optional[@]} > 0)) || return 0
    fi
  fi
  if ((${#missing[@]} > 0)); then
    echo "These are missing, and could not be installed (Debian 12 names): ${missing[*]}" >&2
    ((${#optional[@]} == 0)) || echo "These are optional: ${optional[*]}" >&2
    echo "Install them, or add their prefix to CMAKE_PREFIX_PATH, and run this again." >&2
    exit 3
  fi
  echo "Going on without: ${optional[*]}" >&2
  if [[ ${optional[*]} == *llvm-$llvm-dev* ]]; then
    echo "So there is no emulator. For one, add LLVM's own apt repository, which has LLVM $llvm for" \
      "Ubuntu; then remove build/ and run this again." >&2
  fi
  optional=()
}

fetch_emulator_headers() {
  [[ -n ${HIPEMU_HIP_PATH:-} ]] || has_modern_hip || fetch_hip_6_headers ||
    echo "Going on with the distribution's HIP headers, which lack hip_bf16.h and fp8." >&2
}

# configure DIRECTORY [CMAKE OPTION...]
configure() {
  local directory=$1 generator=()
  shift
  if [[ ! -e $directory/CMakeCache.txt ]] && has_command ninja; then generator=(-G Ninja); fi
  cmake -S "$root" -B "$directory" "${generator[@]}" --log-level=WARNING "$@" >&2 || exit 3
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
  set -euo pipefail
  list_build_needs
  install_packages
  fetch_emulator_headers
fi
