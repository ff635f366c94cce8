find_package(Catch2 REQUIRED)
if(TARGET Catch2::Catch2WithMain AND Catch2_VERSION VERSION_GREATER_EQUAL 3)
  add_library(wavefuzz_catch_main INTERFACE)
  target_link_libraries(wavefuzz_catch_main INTERFACE Catch2::Catch2WithMain)
  target_include_directories(wavefuzz_catch_main INTERFACE "${PROJECT_SOURCE_DIR}")
else()
  add_library(wavefuzz_catch_main STATIC catch_main.cpp)
  target_link_libraries(wavefuzz_catch_main PUBLIC Catch2::Catch2)
  target_include_directories(wavefuzz_catch_main PUBLIC "${PROJECT_SOURCE_DIR}")
endif()

# `host-tests` builds all that is worth running under the sanitizers.
add_custom_target(host-tests)
function(wavefuzz_test name)
  add_executable(${name}-tests ${ARGN})
  target_link_libraries(${name}-tests PRIVATE wavefuzz-host wavefuzz_catch_main)
  set_target_properties(${name}-tests PROPERTIES UNITY_BUILD ON ENABLE_EXPORTS ON)
  add_test(NAME ${name} COMMAND ${name}-tests)
  add_dependencies(host-tests ${name}-tests)
endfunction()

# Tests of the engine load the bundled operators from their drivers, which need no device.
list(GET platforms 0 platform)
add_library(bundled-drivers INTERFACE)
target_compile_definitions(bundled-drivers INTERFACE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
                           DRIVERS_FOLDER="${PROJECT_BINARY_DIR}/lib/wavefuzz/${platform}/drivers")
target_link_libraries(bundled-drivers INTERFACE ${CMAKE_DL_LIBS})
foreach(driver ${drivers})
  cmake_path(GET driver STEM operator)
  add_dependencies(bundled-drivers ${platform}-driver-${operator})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS reference/*.cpp)
wavefuzz_test(reference ${sources})
target_link_libraries(reference-tests PRIVATE wavefuzz-reference)

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp campaign/*.cpp)
wavefuzz_test(engine ${sources})
target_link_libraries(engine-tests PRIVATE wavefuzz-campaign wavefuzz-core bundled-drivers)

# Only under the sanitizers would a bad read in the parser show.
if(WAVEFUZZ_SANITIZE)
  target_compile_options(wavefuzz-core PRIVATE -fsanitize-coverage=inline-8bit-counters)
  add_executable(fuzz-case-parser fuzz_case_parser.cpp)
  target_link_libraries(fuzz-case-parser PRIVATE wavefuzz-core bundled-drivers)
  target_link_options(fuzz-case-parser PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz-case-parser PROPERTIES ENABLE_EXPORTS ON)
  add_dependencies(host-tests fuzz-case-parser)
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/parser-corpus")
  add_test(NAME case-parser COMMAND fuzz-case-parser -seed=1 -runs=60000 -max_len=2000
           parser-corpus "${PROJECT_SOURCE_DIR}/corpus")
endif()

set(worker "${PROJECT_SOURCE_DIR}/fuzz/worker")

# AMD's own library loads without a GPU. It was not built for the sanitizers' allocator.
if(amd IN_LIST platforms AND NOT WAVEFUZZ_SANITIZE)
  set(sources allocation_calls graphs hip_calls interpose launch_record redirect)
  list(TRANSFORM sources REPLACE ".+" "${worker}/\\0.cpp")
  wavefuzz_test(real-runtime worker/real_runtime.cpp ${sources})
  target_link_libraries(real-runtime-tests PRIVATE wavefuzz-core wavefuzz-hip-api ${amd_runtime}
                        ${CMAKE_DL_LIBS})
  target_compile_definitions(real-runtime-tests PRIVATE RUNTIME="${ROCM_RUNTIME}" NM="${CMAKE_NM}")
  set_target_properties(real-runtime-tests PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  set_tests_properties(real-runtime PROPERTIES ENVIRONMENT ROCR_VISIBLE_DEVICES=-1)
endif()

if(emulator IN_LIST platforms)
  wavefuzz_hip(emulator "${CMAKE_CURRENT_BINARY_DIR}/tasks.o" "${worker}/tasks.hip" FLAGS -c)
  wavefuzz_objects(emulated-gpu-backend -O0 "${worker}/gpu_backend.cpp" "${worker}/staging.cpp")
  target_link_libraries(emulated-gpu-backend PUBLIC wavefuzz-core hipemu ${CMAKE_DL_LIBS}
                        INTERFACE "${CMAKE_CURRENT_BINARY_DIR}/tasks.o")
  add_custom_target(emulated-tasks DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/tasks.o")
  add_dependencies(emulated-gpu-backend emulated-tasks)
  wavefuzz_test(gpu-backend worker/gpu_backend.cpp "${worker}/pool.cpp" "${worker}/memory.cpp"
                "${worker}/oracles.cpp" "${worker}/evidence.cpp" "${worker}/interpose.cpp"
                "${worker}/launch_record.cpp")
  target_link_libraries(gpu-backend-tests PRIVATE emulated-gpu-backend wavefuzz-core)

  # A GPU's worker over the emulator's runtime, for cli/mock_node.py.
  add_executable(mock-gpu-worker "${worker}/main.cpp" cli/mock_gpu.cpp)
  target_link_libraries(mock-gpu-worker PRIVATE emulated-gpu-backend ${emulator_api}-worker-objects
                        wavefuzz-core "${LIBFUZZER}" Threads::Threads)
  set_target_properties(gpu-backend-tests mock-gpu-worker PROPERTIES ENABLE_EXPORTS ON
                        INSTALL_RPATH "${HIPEMU_DIR}")
  set_tests_properties(gpu-backend PROPERTIES ENVIRONMENT HIPEMU_CHECKS=bounds)
  add_subdirectory(emulator)
  add_dependencies(host-tests emulator_tests)
  set_target_properties(emulator_tests PROPERTIES INSTALL_RPATH "${HIPEMU_DIR}")
endif()
