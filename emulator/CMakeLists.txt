# The emulator: the runtime `hipemu` and the compiler driver `hipemu-cc`, side by side in
# HIPEMU_DIR. Where it cannot be built, HIPEMU_FOUND is false and HIPEMU_REASON says why.
cmake_minimum_required(VERSION 3.22)
project(hipemu CXX)
include(cmake/HipFrontEnd.cmake)
include(cmake/Headers.cmake)
include(cmake/Requirements.cmake)
if(NOT HIPEMU_FOUND)
  message(STATUS "The emulator is disabled: ${HIPEMU_REASON}")
  return()
endif()

set(HIPEMU_DIR "${CMAKE_BINARY_DIR}/lib/wavefuzz/emulator" CACHE INTERNAL "")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${HIPEMU_DIR}")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${HIPEMU_DIR}")
add_compile_options(-Wall -Wextra $<$<BOOL:${WAVEFUZZ_WERROR}>:-Werror>)
include_directories(.)
foreach(header control.hpp device_library.h old_headers.h)
  configure_file(include/hipemu/${header} "${HIPEMU_DIR}/include/hipemu/${header}" COPYONLY)
endforeach()
hipemu_copy_headers("${HIPEMU_DIR}/include")
set(HIP_HEADERS_VERSION ${HIPEMU_HIP_VERSION})

add_library(hipemu-options INTERFACE)
target_include_directories(hipemu-options INTERFACE include)
target_include_directories(hipemu-options SYSTEM INTERFACE "${HIPEMU_HIP_INCLUDE_DIR}"
                           $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(hipemu-options INTERFACE __HIP_PLATFORM_AMD__ HIPEMU_CPU="${HIPEMU_CPU}")
# Registers are read as whatever type an instruction needs, and its rounding is the program's to
# choose. Rows never cross a function boundary by value, so their calling convention is moot.
target_compile_options(hipemu-options INTERFACE -O2 -fno-strict-aliasing -ffp-contract=off
                       -fno-math-errno -fno-semantic-interposition -Wno-psabi -Wno-pass-failed)

file(GLOB simd_sources CONFIGURE_DEPENDS checkers/*.cpp executor/*.cpp)
add_library(hipemu-simd OBJECT ${simd_sources})
target_link_libraries(hipemu-simd PRIVATE hipemu-options)
target_compile_options(hipemu-simd PRIVATE -march=${HIPEMU_CPU} -mprefer-vector-width=512
                       -fmax-type-align=16)

file(GLOB runtime_sources CONFIGURE_DEPENDS api/*.cpp memory/*.cpp)
add_library(hipemu SHARED ${runtime_sources} program/image.cpp)
set_target_properties(hipemu hipemu-simd PROPERTIES UNITY_BUILD ON POSITION_INDEPENDENT_CODE ON)
target_link_libraries(hipemu PRIVATE hipemu-options hipemu-simd)
target_include_directories(hipemu INTERFACE include)
target_include_directories(hipemu SYSTEM INTERFACE "${HIPEMU_HIP_INCLUDE_DIR}")
target_compile_definitions(hipemu INTERFACE __HIP_PLATFORM_AMD__)
target_link_options(hipemu PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map")

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS program/chip.hpp)
file(READ program/chip.hpp chip_descriptions)
string(REGEX MATCHALL "architecture = \"[0-9a-z]+" architectures "${chip_descriptions}")
list(TRANSFORM architectures REPLACE ".*\"" "")
foreach(arch IN LISTS architectures)
  hip_front_end_flags(flags ${arch})
  list(FILTER flags EXCLUDE REGEX "^-include")  # The driver includes the copy beside it.
  list(JOIN flags "\", \"" flags)
  string(APPEND flags_by_chip "{\"${arch}\", {\"${flags}\"}}, ")
endforeach()
configure_file(compiler/toolchain.hpp.in toolchain.hpp @ONLY)

file(GLOB_RECURSE compiler_sources CONFIGURE_DEPENDS compiler/*.cpp)
list(FILTER compiler_sources EXCLUDE REGEX "main.cpp$")
add_library(hipemu-compiler OBJECT ${compiler_sources} program/image.cpp)
target_include_directories(hipemu-compiler SYSTEM PUBLIC "${HIPEMU_LLVM_INCLUDE_DIR}")
# Its time goes into clang and LLVM, so optimizing it would only slow a first build.
target_compile_options(hipemu-compiler PUBLIC -O0 -g0 -fno-sanitize=all)
target_link_options(hipemu-compiler PUBLIC -fno-sanitize=all)
target_link_libraries(hipemu-compiler PUBLIC "${HIPEMU_LLVM_LIBRARY}")
# LLVM's headers are most of what there is to parse, so the sources are compiled as three units.
# The IR passes and the assembly stand apart, since to them an Instruction is LLVM's.
set_source_files_properties(${compiler_sources} PROPERTIES UNITY_GROUP translator)
set_source_files_properties(compiler/arrays.cpp compiler/prepare.cpp compiler/source_marks.cpp
                            compiler/unset_variables.cpp
                            PROPERTIES UNITY_GROUP passes)
file(GLOB assembly_sources CONFIGURE_DEPENDS compiler/assembly/*.cpp)
set_source_files_properties(${assembly_sources} PROPERTIES UNITY_GROUP assembly)
set_target_properties(hipemu-compiler PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

add_executable(hipemu-cc compiler/main.cpp)
target_include_directories(hipemu-cc PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(hipemu-cc PRIVATE hipemu-compiler)

file(GLOB mutation_sources CONFIGURE_DEPENDS mutation/*.cpp)
add_executable(emulator-mutate ${mutation_sources})
target_link_libraries(emulator-mutate PRIVATE hipemu-compiler)
set_source_files_properties(mutation/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(emulator-mutate PROPERTIES OUTPUT_NAME hipemu-mutate UNITY_BUILD ON)
