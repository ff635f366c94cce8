# The three devices. For each that this machine can build for, `platforms` gets its name, and:
#   <name>_api      whose API headers its host code sees: hip, hipemu or cuda
#   <name>_compile  the start of a command that compiles a HIP file
#   <name>_link     what ends a command that also links
#   <name>_runtime  the library that a worker links
# The others get a file that says why not, for `wavefuzz` to quote.
include(emulator/cmake/HipFrontEnd.cmake)
set(platforms "")
set(kernel_flags -O2 -ffp-contract=off)

function(wavefuzz_record platform name)
  list(JOIN ARGN "\n" lines)
  file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/lib/wavefuzz/${platform}/${name}.txt" CONTENT "${lines}\n")
endfunction()

macro(wavefuzz_platform platform reason compiler)
  wavefuzz_record(${platform} unsupported "${reason}")
  if("${reason}" STREQUAL "")
    list(APPEND platforms ${platform})
    list(JOIN kernel_flags " " flags_text)
    wavefuzz_record(${platform} toolchain "${compiler}" "${flags_text}")
    wavefuzz_record(${platform} stack ${ARGN})
    wavefuzz_record(${platform} includes
                    "$<JOIN:$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>,\n>")
  else()
    message(STATUS "Not building for ${platform}: ${reason}")
  endif()
endmacro()

# The emulator.
set(reason "it was turned off")
if(WAVEFUZZ_EMULATOR)
  add_subdirectory(emulator)
  set(reason "${HIPEMU_REASON}")
endif()
# Where the emulator has AMD's headers, the two share their host code.
file(REAL_PATH "${HIPEMU_HIP_INCLUDE_DIR}/" emulator_headers)
file(REAL_PATH "${ROCM_INCLUDE_DIR}/" amd_headers)
set(emulator_api hipemu)
if(emulator_headers STREQUAL amd_headers)
  set(emulator_api hip)
endif()
set(emulator_compile "${PROJECT_BINARY_DIR}/lib/wavefuzz/emulator/hipemu-cc")
set(emulator_coverage --coverage)
set(emulator_tools hipemu-cc)
set(emulator_runtime hipemu)
wavefuzz_platform(emulator "${reason}" "hipemu-cc, for gfx942"
                  "headers: HIP ${HIPEMU_HIP_VERSION}, from ${HIPEMU_HIP_INCLUDE_DIR}"
                  "compiler: ${HIPEMU_CLANG}" "device libraries: ${ROCM_DEVICE_LIBRARIES}")

# AMD. A distribution's packages have no compiler of their own, and take the host's.
set(amd_clang "${ROCM_CLANG}")
if(ROCM_ROOT STREQUAL "/usr")
  set(amd_clang "${CMAKE_CXX_COMPILER}")
endif()
execute_process(COMMAND "${amd_clang}" --version OUTPUT_VARIABLE amd_version)
string(REGEX MATCH "^[^\n]*" amd_version "${amd_version}")
string(REGEX MATCH "[0-9]+" amd_clang_major "${amd_version}")

# The kernel driver lists each GPU's version as major * 10000 + minor * 100 + stepping.
set(detected "")
file(GLOB gpu_nodes /sys/class/kfd/kfd/topology/nodes/*/properties)
foreach(node ${gpu_nodes})
  execute_process(COMMAND cat ${node} OUTPUT_VARIABLE properties ERROR_QUIET)
  if(properties MATCHES "gfx_target_version ([1-9][0-9]?)([0-9][0-9])([0-9][0-9])")
    math(EXPR rest "1${CMAKE_MATCH_2} % 100 * 16 + 1${CMAKE_MATCH_3} % 100 + 256" OUTPUT_FORMAT HEXADECIMAL)
    string(SUBSTRING ${rest} 3 2 rest)
    list(APPEND detected gfx${CMAKE_MATCH_1}${rest})
  endif()
endforeach()
list(REMOVE_DUPLICATES detected)
if(NOT detected)
  set(detected gfx90a gfx942)
  if(amd_clang_major GREATER_EQUAL 20)
    list(APPEND detected gfx950)
  endif()
endif()
set(WAVEFUZZ_AMD_ARCHITECTURES "" CACHE STRING "By default this node's, or else all of CDNA 2 to 4")
if(NOT WAVEFUZZ_AMD_ARCHITECTURES)
  set(WAVEFUZZ_AMD_ARCHITECTURES ${detected})
endif()

set(reason "")
if(NOT WAVEFUZZ_AMD)
  set(reason "it was turned off")
elseif(NOT ROCM_ROOT)
  set(reason "no ROCm was found; set ROCM_PATH, or with ROCm from pip install rocm[devel]")
elseif(NOT ROCM_INCLUDE_DIR)
  set(reason "${ROCM_ROOT} has no HIP headers")
elseif(NOT ROCM_RUNTIME AND ROCM_OTHER_RUNTIME)
  message(FATAL_ERROR "${ROCM_ROOT} mixes two releases: the headers of HIP ${ROCM_HIP_VERSION}, and "
                      "${ROCM_OTHER_RUNTIME}. Set ROCM_PATH to one whole installation.")
elseif(NOT ROCM_RUNTIME)
  set(reason "${ROCM_ROOT} has no libamdhip64")
elseif(NOT ROCM_DEVICE_LIBRARIES)
  set(reason "${ROCM_ROOT} has no device libraries (package rocm-device-libs)")
elseif(NOT amd_clang)
  set(reason "${ROCM_ROOT} has no llvm/bin/clang++ (package rocm-llvm)")
else()
  set(chip_flags ${WAVEFUZZ_AMD_ARCHITECTURES})
  list(TRANSFORM chip_flags PREPEND --offload-arch=)
  if(ROCM_ROOT STREQUAL "/usr")
    list(GET WAVEFUZZ_AMD_ARCHITECTURES 0 first)
    list(POP_FRONT chip_flags)
    set(HIP_HEADERS_VERSION ${ROCM_HIP_VERSION})
    hip_front_end_flags(front_end ${first})
  else()
    # Clang itself puts ROCm's headers after /usr/include, where a distribution's would shadow them.
    set(front_end --rocm-path=${ROCM_ROOT} --rocm-device-lib-path=${ROCM_DEVICE_LIBRARIES}
                  --hip-version=${ROCM_HIP_VERSION}.0 -isystem${ROCM_INCLUDE_DIR})
  endif()
  cmake_path(GET ROCM_RUNTIME PARENT_PATH hip_libraries)
  set(amd_api hip)
  set(amd_compile "${amd_clang}" ${front_end} ${chip_flags} -x hip)
  set(amd_coverage -Xarch_host -fsanitize-coverage=inline-8bit-counters)
  # The runtime may bring newer system libraries of its own, which the linker does not see.
  set(amd_runtime "${ROCM_RUNTIME}" -Wl,--allow-shlib-undefined)
  # Clang would add the runtime by its unversioned name, which ROCm from pip lacks.
  set(amd_link -no-hip-rt -x none ${amd_runtime} "-Wl,-rpath,${hip_libraries}")
  # An installation has its own copy of the header that old HIP headers need.
  string(REPLACE "-include${PROJECT_SOURCE_DIR}" "-includeSOURCE" front_end "${front_end}")
  wavefuzz_record(amd compiler "${amd_clang}" ${front_end} ${chip_flags})
  wavefuzz_record(amd link ${amd_link})
endif()
list(JOIN WAVEFUZZ_AMD_ARCHITECTURES " " chips)
wavefuzz_platform(amd "${reason}" "${amd_version}, for ${chips}" "installation: ${ROCM_ROOT}"
                  "headers: HIP ${ROCM_HIP_VERSION}, in ${ROCM_INCLUDE_DIR}" "compiler: ${amd_clang}"
                  "device libraries: ${ROCM_DEVICE_LIBRARIES}" "runtime: ${ROCM_RUNTIME}")

# NVIDIA. The runtime is shared, so that a worker can redirect its allocations.
set(WAVEFUZZ_NVIDIA_ARCHITECTURE sm_90 CACHE STRING "As nvcc's -arch takes it")
set(reason "it was turned off")
if(WAVEFUZZ_NVIDIA)
  find_package(CUDAToolkit 12.5 QUIET)
  set(reason "the CUDA toolkit, 12.5 or later and with CUPTI, is missing")
endif()
if(TARGET CUDA::cupti AND WAVEFUZZ_NVIDIA)
  set(reason "")
  set(nvcc "${CUDAToolkit_NVCC_EXECUTABLE}" -arch=${WAVEFUZZ_NVIDIA_ARCHITECTURE} -cudart shared
           --expt-relaxed-constexpr -Xlinker "-rpath,${CUDAToolkit_LIBRARY_DIR}")
  set(nvidia_api cuda)
  # Its host pass goes through clang, whose coverage libFuzzer can read.
  set(nvidia_compile ${nvcc} -ccbin "${CMAKE_CXX_COMPILER}" -allow-unsupported-compiler
                     "-I${PROJECT_SOURCE_DIR}/kernels/nvidia" --fmad=false -x cu)
  set(nvidia_coverage -Xcompiler -fsanitize-coverage=inline-8bit-counters)
  set(nvidia_runtime CUDA::cudart CUDA::cupti)
  wavefuzz_record(nvidia compiler ${nvcc})
endif()
wavefuzz_platform(nvidia "${reason}" "nvcc ${CUDAToolkit_VERSION}, for ${WAVEFUZZ_NVIDIA_ARCHITECTURE}"
                  "compiler: ${CUDAToolkit_NVCC_EXECUTABLE}" "runtime: ${CUDAToolkit_LIBRARY_DIR}")

if(NOT platforms)
  message(FATAL_ERROR "There is no device to build for; the reasons are above.")
endif()

function(wavefuzz_hip_api name include_dir)
  add_library(wavefuzz-${name}-api INTERFACE)
  target_include_directories(wavefuzz-${name}-api SYSTEM INTERFACE "${include_dir}")
  target_compile_definitions(wavefuzz-${name}-api INTERFACE __HIP_PLATFORM_AMD__)
endfunction()
wavefuzz_hip_api(hip "${ROCM_INCLUDE_DIR}")
wavefuzz_hip_api(hipemu "${HIPEMU_HIP_INCLUDE_DIR}")
add_library(wavefuzz-cuda-api INTERFACE)
target_include_directories(wavefuzz-cuda-api SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS}
                           "${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include")
target_include_directories(wavefuzz-cuda-api INTERFACE "${PROJECT_SOURCE_DIR}/kernels/nvidia")

# wavefuzz_hip(platform output source [LINK] [FLAGS ...] [DEPENDS ...])
function(wavefuzz_hip platform output source)
  cmake_parse_arguments(PARSE_ARGV 3 arg LINK "" "FLAGS;DEPENDS")
  set(host_flags ${kernel_flags} -fPIC ${warnings})
  if(platform STREQUAL nvidia)
    list(TRANSFORM host_flags PREPEND -Xcompiler= REGEX "^-[fW]")
    list(APPEND host_flags -Xcompiler=-w $<$<BOOL:${WAVEFUZZ_WERROR}>:--Werror=all-warnings>)
  else()
    list(APPEND host_flags "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")
  endif()
  if(arg_LINK)
    set(link ${${platform}_link})
  endif()
  cmake_path(GET output PARENT_PATH folder)
  cmake_path(GET output FILENAME name)
  set(depfile "${PROJECT_BINARY_DIR}/depfiles/${platform}-${name}.d")
  file(MAKE_DIRECTORY "${folder}" "${PROJECT_BINARY_DIR}/depfiles")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND ${${platform}_compile} -std=c++17 ${host_flags} ${arg_FLAGS} "-I${PROJECT_SOURCE_DIR}"
            -MD -MF "${depfile}" "${source}" -o "${output}" ${link}
    DEPENDS "${source}" ${${platform}_tools} ${arg_DEPENDS}
    DEPFILE "${depfile}"
    COMMENT "Building ${name} for ${platform}"
    VERBATIM COMMAND_EXPAND_LISTS)
endfunction()

# A target for such an output. It waits for the emulator's runtime, but is not rebuilt along with it.
function(wavefuzz_hip_target platform name output)
  add_custom_target(${name} ALL DEPENDS "${output}")
  if(platform STREQUAL emulator)
    add_dependencies(${name} hipemu)
  endif()
endfunction()
