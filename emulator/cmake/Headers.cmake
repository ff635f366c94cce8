# Chooses the HIP headers that the emulator is built with, and that it gives to users' code. It has no
# other part of HIP to agree with, so they need not be the installation's.
#
#   HIPEMU_HIP_INCLUDE_DIR  holds hip/hip_runtime.h, or is empty
#   HIPEMU_HIP_VERSION      as 6.2
set(HIPEMU_HIP_PATH "$ENV{HIPEMU_HIP_PATH}" CACHE PATH "Has include/hip, for the emulator")

set(fetched "$ENV{WAVEFUZZ_STACKS}")
if(NOT fetched)
  set(fetched "$ENV{HOME}/.cache/wavefuzz-stacks")
endif()

set(headers "${ROCM_INCLUDE_DIR}")
if(HIPEMU_HIP_PATH)
  set(headers "${HIPEMU_HIP_PATH}/include")
  if(NOT EXISTS "${headers}/hip/hip_runtime.h")
    message(FATAL_ERROR "HIPEMU_HIP_PATH is ${HIPEMU_HIP_PATH}, which has no include/hip/hip_runtime.h.")
  endif()
elseif(ROCM_HIP_VERSION VERSION_LESS 6 AND EXISTS "${fetched}/hip-6.2/.complete")
  set(headers "${fetched}/hip-6.2/include")
elseif(ROCM_HIP_VERSION AND ROCM_HIP_VERSION VERSION_LESS 6)
  message(WARNING "The emulator gets the headers of HIP ${ROCM_HIP_VERSION}, which lack hip_bf16.h "
                  "and fp8. Run scripts/setup.sh to fetch modern ones, or set HIPEMU_HIP_PATH.")
endif()
hip_version_of(version "${headers}")
set(HIPEMU_HIP_INCLUDE_DIR "${headers}" CACHE INTERNAL "")
set(HIPEMU_HIP_VERSION "${version}" CACHE INTERNAL "")

# hipemu-cc uses a copy beside itself, so that an installation does not depend on where they came from.
function(hipemu_copy_headers include_dir)
  set(origin "${HIPEMU_HIP_INCLUDE_DIR} ${HIPEMU_HIP_VERSION}")
  if(NOT origin STREQUAL HIPEMU_COPIED_HEADERS OR NOT EXISTS "${include_dir}/hip")
    file(REMOVE_RECURSE "${include_dir}/hip")
    execute_process(COMMAND ${CMAKE_COMMAND} -E copy_directory "${HIPEMU_HIP_INCLUDE_DIR}/hip"
                            "${include_dir}/hip" COMMAND_ERROR_IS_FATAL ANY)
    set(HIPEMU_COPIED_HEADERS "${origin}" CACHE INTERNAL "")
  endif()
endfunction()
