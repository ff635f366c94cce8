# How to make clang compile HIP: against a ROCm installation where there is one, and otherwise
# against a distribution's packages, which are older than the compiler and need help.
#
#   HIP_FRONT_END_FOUND    whether headers and device libraries were found
#   HIP_FRONT_END_REASON   if not, what is missing
#   HIP_INCLUDE_DIR        the folder that holds hip/hip_runtime.h
#   HIP_ROCM_ROOT          the ROCm installation, or empty for a distribution's packages
#   HIP_RUNTIME_LIBRARY    libamdhip64, if there is one
include_guard(GLOBAL)

find_path(HIP_INCLUDE_DIR hip/hip_runtime.h
          HINTS ${ROCM_PATH} ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)
cmake_path(GET HIP_INCLUDE_DIR PARENT_PATH hip_prefix)
file(GLOB hip_bitcode_guesses
     "${hip_prefix}/amdgcn/bitcode" "${hip_prefix}/lib/*/amdgcn/bitcode"
     "${hip_prefix}/lib/llvm*/lib/clang/*/lib/amdgcn/bitcode"
     "${hip_prefix}/lib/llvm*/lib/clang/*/amdgcn/bitcode")
find_path(HIP_DEVICE_LIBRARY_DIR ockl.bc PATHS ${hip_bitcode_guesses} NO_DEFAULT_PATH)
find_library(HIP_RUNTIME_LIBRARY amdhip64 HINTS "${hip_prefix}/lib")

set(hip_reason "")
if(NOT HIP_INCLUDE_DIR)
  set(hip_reason "HIP's headers are missing (package libamdhip64-dev, or set ROCM_PATH)")
elseif(NOT HIP_DEVICE_LIBRARY_DIR)
  set(hip_reason "ROCm's device libraries are missing (package rocm-device-libs)")
endif()
string(COMPARE EQUAL "${hip_reason}" "" hip_found)
if(hip_prefix STREQUAL "/usr" OR NOT hip_found)
  set(hip_prefix "")
endif()
set(HIP_FRONT_END_FOUND ${hip_found} CACHE INTERNAL "")
set(HIP_FRONT_END_REASON "${hip_reason}" CACHE INTERNAL "")
set(HIP_ROCM_ROOT "${hip_prefix}" CACHE INTERNAL "")

# Flags for compiling and linking HIP for one architecture, --offload-arch included. The caller adds
# `-x hip` and a runtime library.
function(hip_front_end_flags out arch)
  set(flags --offload-arch=${arch} --rocm-device-lib-path=${HIP_DEVICE_LIBRARY_DIR})
  if(HIP_ROCM_ROOT)
    set(${out} ${flags} --rocm-path=${HIP_ROCM_ROOT} PARENT_SCOPE)
    return()
  endif()

  string(REGEX REPLACE "^gfx([0-9a-f]+).*" "\\1" isa ${arch})
  if(isa MATCHES "^9")
    set(wave 64)
    set(wave64 on)
    set(newest_isa 940)
  else()
    set(wave 32)
    set(wave64 off)
    set(newest_isa 1030)
  endif()
  # The library only picks among generations by this number, so the newest of the same will do.
  if(NOT EXISTS "${HIP_DEVICE_LIBRARY_DIR}/oclc_isa_version_${isa}.bc")
    set(isa ${newest_isa})
  endif()
  foreach(library hip ocml ockl oclc_daz_opt_off oclc_unsafe_math_off oclc_finite_only_off
          oclc_correctly_rounded_sqrt_on oclc_wavefrontsize64_${wave64} oclc_abi_version_500
          oclc_isa_version_${isa})
    if(EXISTS "${HIP_DEVICE_LIBRARY_DIR}/${library}.bc")
      list(APPEND flags --hip-device-lib=${library}.bc)
    endif()
  endforeach()
  # `-includeFILE` is one word, so that CMake does not merge it with another -include.
  cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH emulator)
  set(${out} ${flags} --rocm-path=/usr -mcode-object-version=5 -D__AMDGCN_WAVEFRONT_SIZE=${wave}
      -include${emulator}/include/hipemu/old_headers.h PARENT_SCOPE)
endfunction()
