file(GLOB core_sources CONFIGURE_DEPENDS core/*.cpp)
wavefuzz_objects(wavefuzz-core -O2 ${core_sources})
target_link_libraries(wavefuzz-core PUBLIC fmt::fmt-header-only nlohmann_json::nlohmann_json)
target_compile_definitions(wavefuzz-core PUBLIC WAVEFUZZ_VERSION="${PROJECT_VERSION}")

# The supervisor mostly waits, so it is not worth a first build's time to optimize much.
file(GLOB campaign_sources CONFIGURE_DEPENDS campaign/*.cpp cli/*.cpp)
list(FILTER campaign_sources EXCLUDE REGEX "cli/main.cpp$")
wavefuzz_objects(wavefuzz-campaign -O0 ${campaign_sources})
target_link_libraries(wavefuzz-campaign PUBLIC wavefuzz-core Threads::Threads)

add_executable(wavefuzz cli/main.cpp)
target_include_directories(wavefuzz SYSTEM PRIVATE "${CLI11_INCLUDE_DIR}")
target_link_libraries(wavefuzz PRIVATE wavefuzz-campaign wavefuzz-core)
set_target_properties(wavefuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_dependencies(wavefuzz wavefuzz-sources)
# With this, the program builds the parts that a command needs when it needs them.
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/builder.txt"
     CONTENT "${PROJECT_BINARY_DIR}\n${CMAKE_COMMAND}\n${CMAKE_CXX_COMPILER}\n${PROJECT_SOURCE_DIR}\n")

file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
foreach(driver ${drivers})
  cmake_path(GET driver STEM operator)
  file(CREATE_LINK wavefuzz "${PROJECT_BINARY_DIR}/bin/fuzz_${operator}" SYMBOLIC)
endforeach()

file(GLOB worker_sources CONFIGURE_DEPENDS worker/*.cpp)
list(FILTER worker_sources EXCLUDE REGEX "(_backend|hip_calls|cuda_calls|staging|main).cpp$")

include(python/Library.cmake)

foreach(platform ${platforms})
  set(folder "${PROJECT_BINARY_DIR}/lib/wavefuzz/${platform}")
  set(api ${${platform}_api})
  if(NOT TARGET ${api}-worker-objects)
    string(REPLACE hipemu hip runtime ${api})
    wavefuzz_objects(${api}-worker-objects -O1 ${worker_sources} worker/${runtime}_calls.cpp)
    target_link_libraries(${api}-worker-objects PUBLIC wavefuzz-core wavefuzz-${api}-api)
    foreach(driver ${drivers})
      cmake_path(GET driver STEM operator)
      add_library(${api}-objects-${operator} OBJECT EXCLUDE_FROM_ALL "${driver}")
      target_link_libraries(${api}-objects-${operator} PRIVATE wavefuzz-host wavefuzz-${api}-api)
      target_compile_options(${api}-objects-${operator} PRIVATE -O2)
    endforeach()
  endif()

  if(platform STREQUAL emulator)
    set(backend worker/emulator_backend.cpp)
    set(tasks "")
  else()
    set(tasks "${CMAKE_CURRENT_BINARY_DIR}/${platform}-tasks.o")
    wavefuzz_hip(${platform} "${tasks}" "${CMAKE_CURRENT_SOURCE_DIR}/worker/tasks.hip" FLAGS -c)
    set(backend worker/gpu_backend.cpp worker/staging.cpp)
  endif()
  # Its `main` is there too, and is harmless in a library.
  wavefuzz_objects(${platform}-backend -O2 ${backend} worker/main.cpp)
  target_link_libraries(${platform}-backend PUBLIC wavefuzz-core wavefuzz-${api}-api ${${platform}_runtime})
  set(engine ${platform}-backend ${api}-worker-objects wavefuzz-core "${LIBFUZZER}" Threads::Threads
             ${CMAKE_DL_LIBS})

  add_executable(${platform}-worker $<TARGET_OBJECTS:${platform}-backend> ${tasks})
  target_link_libraries(${platform}-worker PRIVATE ${engine})
  # Drivers and kernels find the engine, libFuzzer and the runtime's wrapped calls in the worker.
  set_target_properties(${platform}-worker PROPERTIES OUTPUT_NAME worker ENABLE_EXPORTS ON
                        RUNTIME_OUTPUT_DIRECTORY "${folder}")
  add_dependencies(${platform}-worker wavefuzz-sources ${${platform}_tools})
  wavefuzz_python_library(${platform} "${folder}" ${tasks})

  foreach(driver ${drivers})
    cmake_path(GET driver STEM operator)
    add_library(${platform}-driver-${operator} MODULE $<TARGET_OBJECTS:${api}-objects-${operator}>)
    target_link_libraries(${platform}-driver-${operator} PRIVATE wavefuzz-reference)
    target_link_options(${platform}-driver-${operator} PRIVATE LINKER:-z,lazy)
    set_target_properties(${platform}-driver-${operator} PROPERTIES PREFIX "" OUTPUT_NAME ${operator}
                          LIBRARY_OUTPUT_DIRECTORY "${folder}/drivers")
  endforeach()

  wavefuzz_hip(${platform} "${folder}/doctor" "${CMAKE_CURRENT_SOURCE_DIR}/doctor/doctor.hip" LINK)
  wavefuzz_hip_target(${platform} ${platform}-doctor "${folder}/doctor")
endforeach()
