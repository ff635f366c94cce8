# How to make an upstream clang compile HIP against device libraries and headers that are older than
# it, and so need help.
include_guard()
include("${CMAKE_CURRENT_LIST_DIR}/Rocm.cmake")

# Flags for compiling and linking HIP for one architecture, --offload-arch included. The caller sets
# HIP_HEADERS_VERSION, and adds the headers' folder, `-x hip` and a runtime library.
function(hip_front_end_flags out arch)
  set(flags --offload-arch=${arch} --rocm-device-lib-path=${ROCM_DEVICE_LIBRARIES})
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
  if(NOT EXISTS "${ROCM_DEVICE_LIBRARIES}/oclc_isa_version_${isa}.bc")
    set(isa ${newest_isa})
  endif()
  foreach(library hip ocml ockl oclc_daz_opt_off oclc_unsafe_math_off oclc_finite_only_off
          oclc_correctly_rounded_sqrt_on oclc_wavefrontsize64_${wave64} oclc_abi_version_500
          oclc_isa_version_${isa})
    if(EXISTS "${ROCM_DEVICE_LIBRARIES}/${library}.bc")
      list(APPEND flags --hip-device-lib=${library}.bc)
    endif()
  endforeach()
  # `-includeFILE` is one word, so that CMake does not merge it with another -include.
  cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH emulator)
  set(${out} ${flags} --rocm-path=${ROCM_ROOT} --hip-version=${HIP_HEADERS_VERSION}.0
      -mcode-object-version=5 -D__AMDGCN_WAVEFRONT_SIZE=${wave}
      -include${emulator}/include/hipemu/old_headers.h PARENT_SCOPE)
endfunction()
