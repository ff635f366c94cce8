# What all host code is built with.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# A build directory has the layout of an installation, and either may be moved.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

find_package(Threads REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(nlohmann_json 3.10 REQUIRED)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
find_path(GSL_INCLUDE_DIR gsl/util REQUIRED)
find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)

execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-resource-dir
                OUTPUT_VARIABLE clang_resources OUTPUT_STRIP_TRAILING_WHITESPACE)
file(GLOB clang_runtimes "${clang_resources}/lib/*linux*")
find_library(LIBFUZZER NAMES clang_rt.fuzzer_no_main clang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR}
             PATHS ${clang_runtimes} NO_DEFAULT_PATH)
if(NOT LIBFUZZER)
  message(FATAL_ERROR "${CMAKE_CXX_COMPILER} has no libFuzzer. Install its runtime libraries "
                      "(libclang-rt-22-dev), or choose another clang with CXX.")
endif()

set(warnings -Wall -Wextra)
if(WAVEFUZZ_WERROR)
  list(APPEND warnings -Werror)
endif()
if(WAVEFUZZ_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize=vptr,function
                      -fno-sanitize-recover=all -gline-tables-only)
  add_link_options(-fsanitize=address,undefined -fno-sanitize=vptr,function)
endif()

add_library(wavefuzz-host INTERFACE)
target_include_directories(wavefuzz-host INTERFACE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/fuzz/include")
target_compile_options(wavefuzz-host INTERFACE ${warnings} -ffp-contract=off)

# Most of a first build would go into parsing the same large headers, so sources are compiled a few
# at a time. Names in anonymous namespaces must therefore differ within one folder.
set(WAVEFUZZ_UNIT_SIZE 14 CACHE STRING "Sources compiled together; 0 for a whole library")
set(CMAKE_UNITY_BUILD_BATCH_SIZE ${WAVEFUZZ_UNIT_SIZE})
function(wavefuzz_objects name optimization)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name} PUBLIC wavefuzz-host)
  target_compile_options(${name} PRIVATE ${optimization})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON)
endfunction()
