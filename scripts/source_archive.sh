#!/usr/bin/env bash
# Usage: source_archive.sh [FILE.tar.gz]
# Packs the last commit with the header-only libraries that it needs, taken from this machine's
# packages. It then builds where there is only ROCm and CMake.
set -euo pipefail
archive=$(realpath "${1:-wavefuzz-source.tar.gz}")
cd "$(dirname "$0")/.."
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
git archive --prefix=wavefuzz/ HEAD | tar -x -C "$stage"
vendored=$stage/wavefuzz/third_party
mkdir -p "$vendored"/{include,licenses,lib/cmake}

# vendor PACKAGE FOLDER: its headers and its license.
vendor() {
  if [[ ! -d /usr/include/$2 ]]; then
    echo "/usr/include/$2 is missing; install $1" >&2
    exit 3
  fi
  cp -rL "/usr/include/$2" "$vendored/include"
  cp "/usr/share/doc/$1/copyright" "$vendored/licenses/$1"
}
vendor libeigen3-dev eigen3/Eigen
vendor libfmt-dev fmt
vendor nlohmann-json3-dev nlohmann
vendor libcli11-dev CLI
vendor libmsgsl-dev gsl
vendor libkainjow-mustache-dev kainjow
vendor libdlpack-dev dlpack

# describe PACKAGE TARGET...: what find_package looks for.
describe() {
  local folder=$vendored/lib/cmake/$1
  mkdir "$folder"
  echo 'set(PACKAGE_VERSION_COMPATIBLE TRUE)' >"$folder/$1ConfigVersion.cmake"
  cat >"$folder/$1Config.cmake" <<EOF
cmake_path(SET vendored_headers NORMALIZE "\${CMAKE_CURRENT_LIST_DIR}/../../../include")
foreach(target ${*:2})
  if(NOT TARGET \${target})
    add_library(\${target} INTERFACE IMPORTED)
    target_include_directories(\${target} INTERFACE "\${vendored_headers}")
    target_compile_definitions(\${target} INTERFACE FMT_HEADER_ONLY=1)
  endif()
endforeach()
EOF
}
describe Eigen3 Eigen3::Eigen
describe fmt fmt::fmt fmt::fmt-header-only
describe nlohmann_json nlohmann_json::nlohmann_json
cat >>"$stage/wavefuzz/cmake/Compiler.cmake" <<'EOF'

list(PREPEND CMAKE_PREFIX_PATH "${CMAKE_CURRENT_SOURCE_DIR}/third_party")
EOF

tar -czf "$archive" -C "$stage" --owner=0 --group=0 wavefuzz
echo "$archive"
