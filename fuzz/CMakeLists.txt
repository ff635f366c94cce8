# Each folder is a target that may use only the folders before it. The build checks that.
set(shared_folders base model data generate oracles shrink protocol)
set(worker_folders device writers evaluate worker)
set(supervisor_folders targets store repro triage report mutation campaign cli)

add_custom_target(wavefuzz-layers)
foreach(side worker supervisor)
  set(allowed "")
  foreach(folder ${shared_folders} ${${side}_folders})
    string(APPEND allowed "${folder},")
    if(NOT TARGET layer-${folder})
      add_custom_target(layer-${folder} COMMENT "" VERBATIM
                        COMMAND ${CMAKE_COMMAND} "-DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/${folder}"
                                -DALLOWED=${allowed}include -P "${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake")
      add_dependencies(wavefuzz-layers layer-${folder})
    endif()
  endforeach()
endforeach()

# Links each folder to the one before it. `group` gets the objects of them all: static initializers
# and the names that users' modules need must not be left out, as a linker would from an archive.
function(wavefuzz_folders group optimization below)
  add_library(${group} INTERFACE)
  target_link_libraries(${group} INTERFACE ${below})
  foreach(folder ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(FILTER sources EXCLUDE REGEX "/(main|staging|[a-z]+_backend|${other_runtime}_calls).cpp$")
    wavefuzz_objects(${group}-${folder} ${optimization} ${sources})
    target_link_libraries(${group}-${folder} PUBLIC ${below})
    target_link_libraries(${group} INTERFACE ${group}-${folder} $<TARGET_OBJECTS:${group}-${folder}>)
    set(below ${group}-${folder})
  endforeach()
endfunction()

add_library(wavefuzz-libraries INTERFACE)
target_link_libraries(wavefuzz-libraries INTERFACE fmt::fmt-header-only nlohmann_json::nlohmann_json Threads::Threads)
target_include_directories(wavefuzz-libraries SYSTEM INTERFACE "${GSL_INCLUDE_DIR}" "${MUSTACHE_INCLUDE_DIR}")
target_compile_definitions(wavefuzz-libraries INTERFACE WAVEFUZZ_VERSION="${PROJECT_VERSION}")
wavefuzz_folders(wavefuzz-core -O2 wavefuzz-libraries ${shared_folders})
# The supervisor mostly waits, so it is not worth a first build's time to optimize much.
wavefuzz_folders(wavefuzz-supervisor -O0 wavefuzz-core ${supervisor_folders})

add_executable(wavefuzz cli/main.cpp)
target_include_directories(wavefuzz SYSTEM PRIVATE "${CLI11_INCLUDE_DIR}")
target_link_libraries(wavefuzz PRIVATE wavefuzz-supervisor)
set_target_properties(wavefuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_dependencies(wavefuzz wavefuzz-sources wavefuzz-layers)
# With this, the program builds the parts that a command needs when it needs them.
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/builder.txt"
     CONTENT "${PROJECT_BINARY_DIR}\n${CMAKE_COMMAND}\n${CMAKE_CXX_COMPILER}\n${PROJECT_SOURCE_DIR}\n")

file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
foreach(driver ${drivers})
  cmake_path(GET driver STEM operator)
  file(CREATE_LINK wavefuzz "${PROJECT_BINARY_DIR}/bin/fuzz_${operator}" SYMBOLIC)
endforeach()

include(python/Library.cmake)

foreach(platform ${platforms})
  set(folder "${PROJECT_BINARY_DIR}/lib/wavefuzz/${platform}")
  set(api ${${platform}_api})
  if(NOT TARGET ${api}-engine)
    set(other_runtime cuda)
    if(api STREQUAL cuda)
      set(other_runtime hip)
    endif()
    wavefuzz_folders(${api}-engine -O1 "wavefuzz-core;wavefuzz-${api}-api" ${worker_folders})
    foreach(driver ${drivers})
      cmake_path(GET driver STEM operator)
      add_library(${api}-objects-${operator} OBJECT EXCLUDE_FROM_ALL "${driver}")
      target_link_libraries(${api}-objects-${operator} PRIVATE wavefuzz-host wavefuzz-${api}-api)
      target_compile_options(${api}-objects-${operator} PRIVATE -O2)
    endforeach()
  endif()

  if(platform STREQUAL emulator)
    set(backend device/emulator_backend.cpp device/standalone_backend.cpp)
    set(tasks "")
  else()
    set(tasks "${CMAKE_CURRENT_BINARY_DIR}/${platform}-tasks.o")
    wavefuzz_hip(${platform} "${tasks}" "${CMAKE_CURRENT_SOURCE_DIR}/device/tasks.hip" FLAGS -c)
    set(backend device/gpu_backend.cpp device/staging.cpp)
  endif()
  # Its `main` is there too, and is harmless in a library.
  wavefuzz_objects(${platform}-backend -O2 ${backend} worker/main.cpp)
  target_link_libraries(${platform}-backend PUBLIC wavefuzz-core wavefuzz-${api}-api ${${platform}_runtime})
  set(engine ${platform}-backend ${api}-engine "${LIBFUZZER}" Threads::Threads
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
