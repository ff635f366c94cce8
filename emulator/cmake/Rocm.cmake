# Chooses the one ROCm installation that a build uses, and names its parts. It needs no compiler, so
# that it can come before project().
#
#   ROCM_ROOT              the installation: /usr for a distribution's packages, or empty if none
#   ROCM_INCLUDE_DIR       holds hip/hip_runtime.h
#   ROCM_HIP_VERSION       of those headers, as 6.2
#   ROCM_DEVICE_LIBRARIES  the folder of ockl.bc
#   ROCM_CLANG             its own compiler; a distribution's packages have none
#   ROCM_RUNTIME           libamdhip64
#
# A part that the installation lacks is empty. It is never taken from another one.
include_guard()

function(hip_version_of out include_dir)
  set(version "")
  if(EXISTS "${include_dir}/hip/hip_version.h")
    file(READ "${include_dir}/hip/hip_version.h" text)
    string(REGEX MATCH "HIP_VERSION_MAJOR +([0-9]+).*HIP_VERSION_MINOR +([0-9]+)" version "${text}")
    set(version ${CMAKE_MATCH_1}.${CMAKE_MATCH_2})
  endif()
  set(${out} "${version}" PARENT_SCOPE)
endfunction()

# The first file of the installation that one of the patterns matches, or nothing.
function(rocm_part out)
  set(${out} "" PARENT_SCOPE)
  foreach(pattern ${ARGN})
    file(GLOB found "${ROCM_ROOT}/${pattern}")
    if(ROCM_ROOT AND found)
      list(GET found 0 first)
      set(${out} "${first}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

if(ROCM_PATH)
  set(ROCM_ROOT "${ROCM_PATH}")
  if(NOT EXISTS "${ROCM_ROOT}/include/hip/hip_runtime.h")
    message(FATAL_ERROR "ROCM_PATH is ${ROCM_PATH}, which has no include/hip/hip_runtime.h.")
  endif()
elseif(NOT "$ENV{ROCM_PATH}" STREQUAL "")
  set(ROCM_ROOT "$ENV{ROCM_PATH}")
elseif(NOT "$ENV{ROCM_HOME}" STREQUAL "")
  set(ROCM_ROOT "$ENV{ROCM_HOME}")
else()
  # This command comes with ROCm from pip.
  execute_process(COMMAND rocm-sdk path --root OUTPUT_VARIABLE ROCM_ROOT
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  foreach(prefix /opt/rocm /usr)
    if(NOT ROCM_ROOT AND EXISTS "${prefix}/include/hip/hip_runtime.h")
      set(ROCM_ROOT "${prefix}")
    endif()
  endforeach()
endif()
string(REGEX REPLACE "/+$" "" ROCM_ROOT "${ROCM_ROOT}")

rocm_part(ROCM_INCLUDE_DIR include/hip/hip_runtime.h)
string(REGEX REPLACE "/hip/hip_runtime.h$" "" ROCM_INCLUDE_DIR "${ROCM_INCLUDE_DIR}")
hip_version_of(ROCM_HIP_VERSION "${ROCM_INCLUDE_DIR}")
rocm_part(ROCM_DEVICE_LIBRARIES amdgcn/bitcode/ockl.bc lib/amdgcn/bitcode/ockl.bc
          lib/*/amdgcn/bitcode/ockl.bc lib/llvm*/lib/clang/*/lib/amdgcn/bitcode/ockl.bc
          lib/llvm*/lib/clang/*/amdgcn/bitcode/ockl.bc)
cmake_path(GET ROCM_DEVICE_LIBRARIES PARENT_PATH ROCM_DEVICE_LIBRARIES)
rocm_part(ROCM_CLANG llvm/bin/clang++ lib/llvm/bin/clang++)

# ROCm from pip has only the versioned name, and that name also shows whether it suits the headers.
string(REGEX MATCH "^[0-9]+" hip_major "${ROCM_HIP_VERSION}")
rocm_part(ROCM_RUNTIME lib/libamdhip64.so.${hip_major} lib64/libamdhip64.so.${hip_major}
          lib/*/libamdhip64.so.${hip_major})
rocm_part(ROCM_OTHER_RUNTIME lib/libamdhip64.so.* lib64/libamdhip64.so.* lib/*/libamdhip64.so.*)
