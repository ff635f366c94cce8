# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and configures build/.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034  # For the scripts that source this one.
build=$root/build
rocm=${ROCM_PATH:-/opt/rocm}
llvm=22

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

has_rocm() { [[ -e $rocm/include/hip/hip_runtime.h ]]; }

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
  # ROCm brings its own clang and HIP, and Debian's HIP beside it would shadow them.
  has_rocm && return

  local version=$llvm
  if [[ ${CXX:-} =~ clang\+\+-([0-9]+)$ ]]; then version=${BASH_REMATCH[1]}; fi
  has_command "clang++-$version" || missing+=("clang-$version")
  has_file "lib/llvm-$version/lib/clang/*/lib/*/libclang_rt.fuzzer_no_main*" ||
    missing+=("libclang-rt-$version-dev")
  has_command "clang-offload-bundler-$version" || missing+=("clang-tools-$version")
  has_command "ld.lld-$version" || missing+=("lld-$version")
  has_file include/hip/hip_runtime.h || missing+=(libamdhip64-dev)
  has_file "lib/*/amdgcn/bitcode/ockl.bc" || missing+=(rocm-device-libs)
  has_file "lib/llvm-$version/include/llvm/IR/Module.h" || optional+=("llvm-$version-dev")
}

install_packages() {
  local packages=("${missing[@]}" "${optional[@]}") as_root=()
  ((${#packages[@]} > 0)) || return 0
  if ((EUID != 0)); then as_root=(sudo); fi
  if has_command apt-get && { ((EUID == 0)) || { has_command sudo && sudo -v; }; }; then
    echo "Installing with apt: ${packages[*]}" >&2
    # Runlevel 1 keeps a package from starting its daemon; the tests start their own.
    if "${as_root[@]}" apt-get update -qq >&2 &&
      "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive RUNLEVEL=1 \
        apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null; then
      missing=() optional=()
      return
    fi
  fi
  if ((${#missing[@]} > 0)); then
    echo "These are missing, and could not be installed (Debian 12 names): ${missing[*]}" >&2
    ((${#optional[@]} == 0)) || echo "These are optional: ${optional[*]}" >&2
    echo "Install them, or add their prefix to CMAKE_PREFIX_PATH, and run this again." >&2
    exit 3
  fi
  echo "Going on without: ${optional[*]}" >&2
  optional=()
}

# configure DIRECTORY [CMAKE OPTION...]
configure() {
  local directory=$1 generator=()
  shift
  if [[ ! -e $directory/CMakeCache.txt ]] && has_command ninja; then generator=(-G Ninja); fi
  cmake -S "$root" -B "$directory" "${generator[@]}" --log-level=WARNING "$@" >&2 || exit 3
}
